#include "common.cuh"
#include <sstream>

#define TWICE(x) if ((x) != cudaSuccess) { printf("%s\n", cudaGetErrorString(x)); exit(1); }  // WANT
#define ON_VARIABLES(x) if (x != cudaSuccess) printf("%d\n", x)  // WANT strict
#define REREAD() do { if (cudaGetLastError() != cudaSuccess) puts(cudaGetErrorString(cudaGetLastError())); } while (0)  // WANT
#define EMPTY(x) do { cudaError_t e = (x); if (e != cudaSuccess) { } } while (0)  // WANT
#define UNTHROWN(x) do { cudaError_t e = (x); if (e) std::runtime_error(cudaGetErrorString(e)); } while (0)  // WANT

inline void lost(cudaError_t e) {  // WANT
    if (e != cudaSuccess) {
        std::stringstream message;
        message << cudaGetErrorString(e);
    }
}
#define LOST(x) lost(x)

#define NAMES_IT(x) do { cudaError_t e = (x); if (e) printf("%s: %d\n", #x, e); } while (0)
#define PEEKS() do { if (cudaPeekAtLastError()) puts(cudaGetErrorString(cudaGetLastError())); } while (0)
#define TRY(x) do { cudaError_t e = (x); if (e != cudaSuccess) return e; } while (0)
#define REMEMBER(x) do { cudaError_t e = (x); if (e != cudaSuccess) failed = true; } while (0)
#define IGNORE(x) (void)(x)
static bool failed;
inline bool succeeded(cudaError_t e) { return e == cudaSuccess; }

void uses(float* p) {
    TWICE(cudaFree(p))
    cudaError_t e = cudaFree(p);
    ON_VARIABLES(e);
    if (cudaGetLastError() != cudaSuccess) puts(cudaGetErrorString(cudaGetLastError()));  // WANT
}
