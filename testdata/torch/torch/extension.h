#pragma once
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

namespace c10 {
struct Device {
    bool operator==(const Device&) const;
};
}  // namespace c10

namespace at {
enum ScalarType { kInt8, kFloat };
struct TensorOptions {
    TensorOptions dtype(ScalarType) const;
};
struct Tensor {
    template <typename T> T* data_ptr() const;
    bool is_cuda() const;
    bool is_contiguous() const;
    Tensor contiguous() const;
    Tensor narrow(int, int64_t, int64_t) const;
    int64_t numel() const;
    int64_t dim() const;
    int64_t size(int) const;
    int64_t stride(int) const;
    std::vector<int64_t> sizes() const;
    c10::Device device() const;
    ScalarType scalar_type() const;
    TensorOptions options() const;
};
Tensor empty(std::vector<int64_t>, TensorOptions);
Tensor zeros(std::vector<int64_t>, TensorOptions);
Tensor empty_like(const Tensor&);
std::optional<c10::Device> device_of(const Tensor&);
}  // namespace at

namespace torch {
using namespace at;
struct Module {
    template <typename F> void def(const char*, F);
};
}  // namespace torch

#define TORCH_CHECK(condition, ...) if (!(condition)) throw std::runtime_error(#condition)
#define AT_DISPATCH_FLOATING_TYPES(type, name, ...) [&] { using scalar_t = float; __VA_ARGS__(); }()
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF AT_DISPATCH_FLOATING_TYPES
#define PYBIND11_MODULE(name, module) void initialize(torch::Module& module)
