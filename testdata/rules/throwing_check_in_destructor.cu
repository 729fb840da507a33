#include "common.cuh"

#define REQUIRE(x) do { if (cudaError_t e = (x)) throw std::runtime_error(cudaGetErrorString(e)); } while (0)

struct Direct {
    float* p;
    ~Direct();
    void swap() noexcept { REQUIRE(cudaDeviceSynchronize()); }  // WANT
};
Direct::~Direct() { REQUIRE(cudaFree(p)); }  // WANT

struct ThroughMethod {
    float* p;
    void release() { REQUIRE(cudaFree(p)); }
    ~ThroughMethod() { release(); }  // WANT
};

struct Caught {
    float* p;
    ~Caught() { try { REQUIRE(cudaFree(p)); } catch (...) { } }
};
struct Allowed {
    float* p;
    ~Allowed() noexcept(false) { REQUIRE(cudaFree(p)); }
};
struct Exits {
    float* p;
    ~Exits() { CHECK(cudaFree(p)); }
};
