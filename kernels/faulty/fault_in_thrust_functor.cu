#include <thrust/device_vector.h>
#include <thrust/transform.h>

struct LookUp {
    const int* table;
    __device__ int operator()(int key) const {
        return table[key];  // FAULT
    }
};

int main() {
    thrust::device_vector<int> keys(100, 3);
    thrust::transform(keys.begin(), keys.end(), keys.begin(), LookUp{nullptr});
    return keys[0];
}
