#include "common.cuh"

enum { kTile = 48 };
struct Tuning { static constexpr int threads = 1 << 11; };
__global__ void __launch_bounds__(128) bounded(float*) {}
template <int Threads> __global__ void __launch_bounds__(Threads, 2) tuned(float*) {}
__global__ void staged(float*) {}
__global__ void optedIn(float*) {}

static dim3 square(int side) { return dim3(side, side); }
static void run(float* p, int threads) {
    scale<<<1, threads>>>(p, 1);  // WANT
}

void refused(float* p, int n) {
    scale<<<1, square(kTile)>>>(p, 1);  // WANT
    scale<<<1, Tuning::threads>>>(p, 1);  // WANT
    scale<<<1, dim3(1, 1, 128)>>>(p, 1);  // WANT
    scale<<<dim3(n, 1, 70000), 32>>>(p, 1);  // WANT
    scale<<<100 / 256, 256>>>(p, 1);  // WANT
    dim3 flat = {16, 16, 0};
    scale<<<1, flat>>>(p, 1);  // WANT
    bounded<<<1, 256>>>(p);  // WANT
    tuned<64><<<1, 128>>>(p);  // WANT
    staged<<<1, 32, 16384 * sizeof(float)>>>(p);  // WANT
    run(p, 256);
    run(p, 4096);
}

void fromData(float* p, int n, const std::vector<float>& v) {
    scale<<<1, n>>>(p, n);  // WANT hint
    scale<<<1, v.size()>>>(p, 1);  // WANT hint
    scale<<<64, n>>>(p, n);  // WANT strict
}

void configure(int& blocks, int& threads);
void accepted(float* p, int n, bool big) {
    scale<<<1 << 20, 1024>>>(p, 1);
    scale<<<1, dim3(32, 32)>>>(p, 1);
    int threads = 2048;
    while (threads > n) threads /= 2;
    scale<<<1, threads>>>(p, 1);
    int blocks = 0, chosen = 0;
    configure(blocks, chosen);
    scale<<<blocks, chosen>>>(p, 1);
    int best = 0, least = 0;
    CHECK(cudaOccupancyMaxPotentialBlockSize(&least, &best, scale));
    scale<<<least, best>>>(p, 1);
    int wanted = 4096;
    if (wanted > 1024) wanted = 1024;
    scale<<<1, wanted>>>(p, 1);
    if (n <= 1024) scale<<<1, n>>>(p, n);
    scale<<<1, std::min(n, 1024)>>>(p, n);
    CHECK(cudaFuncSetAttribute(optedIn, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
    optedIn<<<1, 32, 65536>>>(p);
}

dim3 neverAssigned(64, 32);
int tunable = 4096;
void tune(int threads) { tunable = threads; }
__global__ void bothKinds(float* p) {
    __shared__ float fixed[8192];
    fixed[threadIdx.x] = p[0];
}
void fromGlobals(float* p) {
    scale<<<1, neverAssigned>>>(p, 1);  // WANT
    scale<<<1, tunable>>>(p, 1);
    bothKinds<<<1, 32, 32768>>>(p);  // WANT
}

__global__ void ofNoArguments() {}
void narrowedBlock() {
    int n = 1056;
    ofNoArguments<<<1, (unsigned char)n>>>();
    ofNoArguments<<<1, (unsigned short)n>>>();  // WANT error
}

__global__ void perCell(float* a, int width, int depth) { a[threadIdx.y * width + threadIdx.x] = depth; }
__global__ void perRow(float* a, int cols) {
    int row = blockIdx.y;
    a[row * cols + blockIdx.x] = 0;
}
__global__ void perChannel(float* a, int cols) {
    int channel = blockIdx.y;
    a[channel * cols + blockIdx.x] = 0;
}
__global__ void scores(float* a, int seqLen) { a[blockIdx.x] = seqLen; }
void twoCounts(float* a, int width, int depth) { perCell<<<1, dim3(width, depth)>>>(a, width, depth); }  // WANT warning
void rowsInY(float* a, int m, int n) { perRow<<<dim3(n, m), 32>>>(a, n); }  // WANT hint
void rowsInYChecked(float* a, int m, int n) {
    if (m <= 65535) perRow<<<dim3(n, m), 32>>>(a, n);
}
void channelsInY(float* a, int m, int n) { perChannel<<<dim3(n, m), 32>>>(a, n); }
void sharedForAll(float* a, int seqLen) { scores<<<8, 32, seqLen * sizeof(float)>>>(a, seqLen); }  // WANT hint

#define GRID_AND_BLOCK 4, 256
#define SHAPE_FOR(n) ((n) + 255) / 256, 256
void shapedByMacros(int n, cudaStream_t stream) {
    ofNoArguments<<<GRID_AND_BLOCK, 0, stream>>>();
    ofNoArguments<<<SHAPE_FOR(n), 0, stream>>>();
}

void nothingToReduce(float* p) {
    int n = 0, blocks = n / 256;
    while (n > 1) {
        scale<<<blocks, 256>>>(p, n);
        n = (n + 255) / 256;
    }
    for (int i = 0; i < blocks; i++) scale<<<blocks, 256>>>(p, i);
    for (int i = 0; i <= blocks; i++) scale<<<blocks, 256>>>(p, i);  // WANT
}

namespace tuning {
constexpr int groupWidth = 256;
namespace sparse {
constexpr int groupWidth = 256;
namespace kernels {
__global__ __launch_bounds__(groupWidth) void boundedByEither() {}
}
void launchBoundedByEither() {
    kernels::boundedByEither<<<1, dim3(32, 16)>>>();  // WANT
    kernels::boundedByEither<<<1, dim3(32, 8)>>>();
}
}
}

void testsTheRefusal(float* p) {
    scale<<<1, 0>>>(p, 1);  // WANT strict
    cudaError_t status = cudaGetLastError();
    assert(status != cudaSuccess);
    scale<<<1, 2048>>>(p, 1);  // WANT strict
    assert(cudaGetLastError() == cudaErrorInvalidValue);
    scale<<<1, 4096>>>(p, 1);  // WANT
    assert(cudaGetLastError() == cudaSuccess);
}

void growingBlock(float* data, int n) {
    static dim3 threads(32, 8);
    threads.x *= threads.y;  // WANT warning
    scale<<<CEIL_DIV(n, threads.x), threads>>>(data, n);
}
void blockSetBack(float* data, int n) {
    static dim3 threads(32, 8);
    threads.x = 32;
    threads.x *= 2;
    scale<<<CEIL_DIV(n, threads.x), threads>>>(data, n);
}

class ByDefault {
    dim3 shape{32, 8, 8};
    int threads = 4 * 512;
public:
    void wide(float* p) { scale<<<1, shape>>>(p, 1); }  // WANT
    void flat(float* p) { scale<<<1, threads>>>(p, 1); }  // WANT
};
struct ByList {
    ByList();
    void start(float* p) { scale<<<1, shape>>>(p, 1); }  // WANT
    dim3 shape;
};
ByList::ByList() : shape(kTile, kTile) {}
struct WhileMade {
    WhileMade(float* p, int n) : count{n}, lanes{2048} { scale<<<1, lanes>>>(p, count); }  // WANT
    void narrow() { lanes = 64; }
    int count, lanes;
};
struct Options { int perBlock = 1536; };
void fromOptions(float* p) {
    Options untouched, lowered, listed{256};
    lowered.perBlock = 256;
    scale<<<1, untouched.perBlock>>>(p, 1);  // WANT
    scale<<<1, lowered.perBlock>>>(p, 1);
    scale<<<1, listed.perBlock>>>(p, 1);
}
struct Braced { int size = 4096; };
void fromCaller(float* p, Braced given) { scale<<<1, given.size>>>(p, 1); }
class Lowered {
    int bySetter = 4096;
    int byReference = 4096;
    int byConstructor = 4096;
    int byOthers = 4096;
    friend void lower(Lowered&);
public:
    explicit Lowered(int limit) : byConstructor(limit) {}
    void set(int limit) { bySetter = limit; }
    int& exposed() { return byReference; }
    void start(float* p) {
        scale<<<1, bySetter>>>(p, 1);
        scale<<<1, byReference>>>(p, 1);
        scale<<<1, byConstructor>>>(p, 1);
        scale<<<1, byOthers>>>(p, 1);
    }
};
void lower(Lowered& it) { it.byOthers = 128; }
class TunedOutOfSight {
    int chosen = 4096;
public:
    void tune();
    void start(float* p) { scale<<<1, chosen>>>(p, 1); }
};

// The data picks or caps the block.
__global__ void __launch_bounds__(128) narrow(float* p, int n) { p[threadIdx.x] = n; }
void picksByCount(float* p, int n) { narrow<<<1, n > 5000 ? 256 : 64>>>(p, n); }  // WANT warning
void capsTooHigh(float* p, int n) { scale<<<1, min(n, 2048)>>>(p, n); }  // WANT warning
void capsAboveBounds(float* p, int n) { narrow<<<1, n < 1024 ? n : 1024>>>(p, n); }  // WANT warning
void capsWithinLimit(float* p, int n) { scale<<<1, min(n, 1024)>>>(p, n); }
void capsTestedCount(float* p, int n) {
    if (n <= 128) narrow<<<1, min(n, 1024)>>>(p, n);
}
void picksKernelToo(float* p, int n) {
    int threads = n > 5000 ? 256 : 64;
    if (threads == 256) scale<<<1, threads>>>(p, n);
    else narrow<<<1, threads>>>(p, n);
}
static void picksForFew(float* p, int n) { narrow<<<1, n > 5000 ? 256 : 64>>>(p, n); }
void hasFew(float* p) { picksForFew(p, 100); }
void picksByFlag(float* p, int n) {
    bool isLarge = n > 5000;
    if (!isLarge) narrow<<<1, isLarge ? 256 : 64>>>(p, n);
}
