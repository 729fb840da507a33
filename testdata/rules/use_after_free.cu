#include "common.cuh"

static void release(float* p) { CHECK(cudaFree(p)); }
void wrong(float* h, float* param) {
    float *a, *b, *m;
    CHECK(cudaMalloc(&a, 16));
    CHECK(cudaMalloc(&b, 16));
    CHECK(cudaMallocManaged(&m, 16));
    float* alias = a + 1;
    CHECK(cudaFree(a));
    scale<<<1, 32>>>(alias, 1);  // WANT
    release(b);
    CHECK(cudaMemcpy(h, b, 16, cudaMemcpyDeviceToHost));  // WANT
    CHECK(cudaFree(m));
    *h = m[0];  // WANT
    CHECK(cudaFree(param));
    CHECK(cudaFree(param));  // WANT
}
void swappedAlias() {
    float *a, *b;
    CHECK(cudaMalloc(&a, 16));
    CHECK(cudaMalloc(&b, 16));
    b = a;
    CHECK(cudaFree(a));
    CHECK(cudaFree(b));  // WANT
}
int right(int n, bool failed, float** many) {
    float *p, *q;
    CHECK(cudaMalloc(&p, 16));
    CHECK(cudaMalloc(&q, 16));
    if (failed) { CHECK(cudaFree(p)); return 1; }
    if (n > 4) { CHECK(cudaFree(p)); p = nullptr; }
    CHECK(cudaFree(p));
    for (int i = 0; i < n; ++i) {
        CHECK(cudaMalloc(&p, 16));
        std::swap(p, q);
        CHECK(cudaFree(p));
        CHECK(cudaFree(many[i]));
    }
    CHECK(cudaFree(q));
    CHECK(cudaMalloc(&q, 32));
    scale<<<1, 32>>>(q, 1);
#ifdef EAGER
    CHECK(cudaFree(q));
#else
    CHECK(cudaFree(q));
#endif
    return 0;
}

template <class F> struct OnFailure {
    F release;
};
struct Failure {
    template <class F> OnFailure<F> operator+(F release) { return {release}; }
};
#define JOINED(a, b) a##b
#define SCOPE(kind) auto JOINED(guard, kind) = kind() + [&]
void guarded(float* p) {
    SCOPE(Failure) { CHECK(cudaFree(p)); };
    CHECK(cudaMemset(p, 0, 4));
}

struct Staging {
    float* data = nullptr;
    bool owns = true;
    void release() {
        if (data) {
            CHECK(cudaFree(data));
            data = nullptr;
        }
    }
    void releaseOwned() {
        if (!owns) return;
        CHECK(cudaFree(data));
        data = nullptr;
    }
    void releaseAndKeep() {
        if (data) CHECK(cudaFree(data));
    }
    void twice() {
        release();
        release();
    }
    void ownedTwice() {
        releaseOwned();
        releaseOwned();
    }
    void keptTwice() {
        releaseAndKeep();
        releaseAndKeep();  // WANT
    }
};
void resetButAliased(float* p, bool done) {
    float* alias = p;
    if (done) { CHECK(cudaFree(p)); p = nullptr; }
    if (done) CHECK(cudaFree(p));
    if (done) scale<<<1, 32>>>(alias, 1);  // WANT
}
