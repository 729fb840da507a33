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

template <typename T> T* deviceAlloc(size_t elements);
template <typename T> void deviceFree(T* pointer);
void afterItsOwnPool(int n, bool isEmpty) {
    float* early = deviceAlloc<float>(n);
    float* twice = deviceAlloc<float>(n);
    float* renewed = deviceAlloc<float>(n);
    if (isEmpty) {
        deviceFree(renewed);
        return;
    }
    deviceFree(early);
    deviceFree(twice);
    deviceFree(renewed);
    renewed = deviceAlloc<float>(n);
    scale<<<1, 32>>>(early, n);  // WANT
    scale<<<1, 32>>>(renewed, n);
    deviceFree(twice);  // WANT
}

template <typename T> struct device_uvector {
    device_uvector(size_t size, cudaStream_t stream);
    T* data();
};
template <typename T> struct DeviceArray {
    explicit DeviceArray(size_t size) { elements = deviceAlloc<T>(size); }
    DeviceArray(T* borrowed, size_t size);
    ~DeviceArray();
    T* get_data();
    T* elements;
};
void keep(device_uvector<float>&& vector);
void outlivesItsBlock(float* input, int n, cudaStream_t s) {
    float *padded = input, *summed = input, *kept = input, *borrowed = input;
    if (n % 32 != 0) {
        device_uvector<float> copy(n + 32, s);
        DeviceArray<float> sums(n);
        device_uvector<float> moved(n, s);
        DeviceArray<float> view(input, n);
        padded = copy.data();
        summed = sums.get_data();
        kept = moved.data();
        borrowed = view.get_data();
        keep(static_cast<device_uvector<float>&&>(moved));
    }
    scale<<<1, 32, 0, s>>>(padded, n);  // WANT warning
    scale<<<1, 32, 0, s>>>(summed, n);  // WANT warning
    scale<<<1, 32, 0, s>>>(kept, n);
    scale<<<1, 32, 0, s>>>(borrowed, n);
}
void usedInItsBlock(float* input, int n, cudaStream_t s) {
    float* current = input;
    if (n > 32) {
        device_uvector<float> copy(n, s);
        current = copy.data();
        scale<<<1, 32, 0, s>>>(current, n);
    }
    current = input;
    scale<<<1, 32, 0, s>>>(current, n);
}
float* returnsItsScratch(int n, cudaStream_t s) {
    device_uvector<float> scratch(n, s);
    scale<<<1, 32, 0, s>>>(scratch.data(), n);
    return scratch.data();  // WANT warning
}

struct Tensor { Tensor clone() const; Tensor contiguous() const; Tensor slice(int from) const; float* data_ptr() const; };
void fromATemporary(const Tensor& input, int n) {
    float* copy = input.clone().data_ptr();        // WANT warning
    float* dense = input.contiguous().data_ptr();  // WANT hint
    float* part = input.slice(1).data_ptr();
    scale<<<1, 32>>>(copy, n);
    scale<<<1, 32>>>(dense, n);
    scale<<<1, 32>>>(part, n);
    scale<<<1, 32>>>(input.clone().data_ptr(), n);
}

struct Typed { Typed to(int type) const; float* data_ptr() const; };
void fromAConversion(const Typed& input, int type, int n) {
    float* same = input.to(type).data_ptr();  // WANT hint
    scale<<<1, 32>>>(same, n);
}

#include <memory>
template <typename T> std::unique_ptr<T[]> ownedAlloc(size_t elements);
void fromATemporaryOwner() {
    float* dangling = ownedAlloc<float>(4).get();  // WANT warning
    auto owner = ownedAlloc<float>(4);
    float* held = owner.get();
    scale<<<1, 4>>>(dangling, 4);
    scale<<<1, 4>>>(held, 4);
}

// An object that keeps the pointer into a temporary, and one that only reads through it as it is made.
struct Weighted {
    Weighted(int count, const float* weights) : count(count), weights_{weights} {}
    int count;
    const float* weights_;
};
struct Summed {
    explicit Summed(const float* terms) : hasTerms(terms) {}
    bool hasTerms;
};
template <typename Functor> __global__ void applyFunctor(Functor functor) {}
void keptByAFunctor(const Tensor& input, int n) {
    auto made = Weighted(n, input.clone().data_ptr());  // WANT warning
    Weighted declared(n, input.clone().data_ptr());     // WANT warning
    Weighted lasting(n, input.data_ptr());
    Summed summed(input.clone().data_ptr());
    applyFunctor<<<1, 32>>>(made);
    applyFunctor<<<1, 32>>>(declared);
    applyFunctor<<<1, 32>>>(lasting);
    applyFunctor<<<1, 32>>>(summed);
}

namespace copies {
struct Shallow {
    float* cells;
    ~Shallow() { if (cells != nullptr) cudaFree(cells); }
};
struct Counted {
    float* cells;
    bool isOwner;
    ~Counted() { if (isOwner) cudaFree(cells); }
};
struct Deep {
    float* cells;
    Deep(const Deep& other);
    ~Deep() { cudaFree(cells); }
};
__global__ void onDevice(Shallow grid) { grid.cells[0] = 0; }
void byValue(Shallow a, Counted b, Deep c) { cudaMemset(a.cells, 0, b.cells - c.cells); }
void byReference(const Shallow& a) { cudaMemset(a.cells, 0, 4); }
void passOn(Shallow& a, Counted& b, Deep& c) {
    byReference(a);
    byValue(a, b, c);  // WANT warning
    onDevice<<<1, 1>>>(a);  // WANT warning
}
}  // namespace copies

namespace moves {
struct Forgetful {
    float* cells;
    int count;
    Forgetful(Forgetful&& other) : cells(other.cells), count(other.count) { other.count = 0; }  // WANT warning
    ~Forgetful() { cudaFree(cells); }
};
struct Careful {
    float* cells;
    Careful(Careful&& other) : cells(other.cells) { other.cells = nullptr; }
    Careful& operator=(Careful&& other) {
        if (this != &other) std::swap(cells, other.cells);
        return *this;
    }
    ~Careful() { cudaFree(cells); }
};
float* take(float*& pointer);
struct Helped {
    float* cells;
    Helped(Helped&& other) : cells(take(other.cells)) {}
    ~Helped() { cudaFree(cells); }
};
}  // namespace moves
