#include <memory>
#include "common.cuh"

void known(float** p) {
    const int n = 50000;
    CHECK(cudaMalloc(p, n * n * sizeof(float)));  // WANT
}
void narrowBytes(float** p) {
    int count = 1 << 30;
    int bytes = count * sizeof(float);  // WANT
    CHECK(cudaMalloc(p, bytes));
}
void unknown(float** p, int w, int h) {
    size_t bytes = w * h * sizeof(float);  // WANT strict
    CHECK(cudaMalloc(p, bytes));
}
static void small(float** p, int w, int h) { CHECK(cudaMalloc(p, w * h * sizeof(float))); }
void fits(float** p, int w, int h, size_t rows) {
    const int n = 40000;
    CHECK(cudaMalloc(p, n * n * sizeof(float)));
    CHECK(cudaMalloc(p, sizeof(float) * w * h));
    CHECK(cudaMalloc(p, rows * w * sizeof(float)));
    CHECK(cudaMalloc(p, w * sizeof(float)));
    small(p, 640, 480);
}
void chosenByAnOption(float** p, char** argv) {
    int n = 64, verbose = 0;
    if (argv[1][0] == 'a') verbose = 1;
    else if (argv[1][0] == 'b') verbose = 2;
    else if (argv[1][0] == 'c') verbose = 3;
    else if (argv[1][0] == 'd') verbose = 4;
    else if (argv[1][0] == 'e') verbose = 5;
    else if (argv[1][0] == 'f') verbose = 6;
    else if (argv[1][0] == 'g') verbose = 7;
    else if (argv[1][0] == 'h') verbose = 8;
    else if (argv[1][0] == 'i') verbose = 9;
    else if (argv[1][0] == 'j') verbose = 10;
    else if (argv[1][0] == 'k') verbose = 11;
    else if (argv[1][0] == 'l') n = 50000;
    CHECK(cudaMalloc(p, n * n * sizeof(float)));  // WANT
}

void threeExtents(float** p, int batch, int tokens, int width) {
    CHECK(cudaMalloc(p, batch * tokens * width * sizeof(float)));  // WANT hint
    CHECK(cudaMalloc(p, 3 * tokens * width * sizeof(float)));  // WANT strict
}
static void volume(float** p, int x, int y, int z) {
    CHECK(cudaMalloc(p, x * y * z * sizeof(float)));  // WANT hint
}
static void workspace(float** p, int x, int y, int z) {
    CHECK(cudaMalloc(p, x * y * z * sizeof(float)));  // WANT strict
}
void typed(float** p, char** argv, const int* shape) {
    int side = atoi(argv[1]);
    volume(p, side, side, side);
    workspace(p, shape[0], shape[1], shape[2]);
    size_t pixels = side * side * 3;  // WANT hint
    CHECK(cudaMalloc(p, pixels));
}
void keptInAnInt(float** p, int w, int h) {
    const int bytes = w * h * sizeof(float);  // WANT strict
    CHECK(cudaMalloc(p, bytes));
}
void keptInAnIntAndPrinted(float** p, int w, int h) {
    const int bytes = w * h * sizeof(float);  // WANT strict
    printf("%d\n", bytes);
    CHECK(cudaMalloc(p, bytes));
}

void keptInAnInt(float** d, size_t n, int few) {
    int bytes = n * sizeof(float);  // WANT
    CHECK(cudaMalloc(d, bytes));
    int fewBytes = few * sizeof(float);
    CHECK(cudaMalloc(d, fewBytes));
}
void widenedOnlyOnce(float** a, short** b, int w, int h) {
    CHECK(cudaMalloc(a, (size_t)w * h * sizeof(float)));
    CHECK(cudaMalloc(b, w * h * sizeof(short)));  // WANT
}
struct Activations { float* memory; int count, layers; };
void saves(Activations* saved, const size_t* sizes, size_t layers) {
    size_t count = 0;
    for (size_t i = 0; i < layers; ++i) count += sizes[i];
    saved->count = count;  // WANT
    saved->layers = layers;
    CHECK(cudaMalloc(&saved->memory, count * sizeof(float)));
}
void clears(Activations* saved) { CHECK(cudaMemset(saved->memory, 0, saved->count * sizeof(float))); }

void* reserveOnDevice(size_t bytes) {
    void* memory;
    CHECK(cudaMalloc(&memory, bytes));
    return memory;
}
void throughItsOwnAllocator(void** big, void** small) {
    const int n = 50000;
    *big = reserveOnDevice(n * n * sizeof(float));  // WANT
    *small = reserveOnDevice(n * 4 * sizeof(float));
}

struct Piece {
    int num_items;
    int item_size;
    size_t elem_size;
};
size_t bytesOfPieces(const Piece& piece, int n_rows, int n_cols, int n_bins) {
    size_t bytes = piece.num_items * piece.item_size;  // WANT
    size_t cells = static_cast<size_t>(n_rows * n_cols);  // WANT
    size_t wideFactor = piece.num_items * piece.elem_size;
    size_t wideFirst = sizeof(float) * n_rows * n_cols;
    size_t castFirst = static_cast<size_t>(n_rows) * n_cols;
    size_t table = n_bins * n_cols;
    return bytes + cells + wideFactor + wideFirst + castFirst + table;
}

struct Lattice {
    Lattice(int side, int depth) : bytes(side * side * depth * sizeof(double)) {  // WANT
        CHECK(cudaMalloc(&cells, bytes));
    }
    double* cells;
    size_t bytes;
};
struct Atlas {
    Atlas(int across, int down) : across(across), down(down), texels{across * down} {  // WANT
        CHECK(cudaMalloc(&data, (size_t)texels * sizeof(float)));
    }
    float* data;
    int across, down, texels;
};
struct WideLattice {
    WideLattice(int side, int depth) : bytes(sizeof(double) * side * side * depth) { CHECK(cudaMalloc(&cells, bytes)); }
    double* cells;
    size_t bytes;
};
void makesLargeObjects() {
    Lattice lattice(4096, 512);
    auto atlas = std::make_unique<Atlas>(60000, 60000);
    WideLattice wide(4096, 512);
}
