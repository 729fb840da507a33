#include "common.cuh"

void unguarded(float* p, const std::vector<float>& v) {
    scale<<<CEIL_DIV(v.size(), 256), 256>>>(p, v.size());  // WANT
}
void perItem(float* p, const std::vector<int>& items) {
    scale<<<items.size(), 32>>>(p, 1);  // WANT strict
}
void testsEmpty(float* p, const std::vector<float>& v) {
    if (v.empty()) return;
    scale<<<CEIL_DIV(v.size(), 256), 256>>>(p, v.size());
}
void testsBlocks(float* p, const std::vector<float>& v) {
    int blocks = CEIL_DIV(v.size(), 256);
    if (blocks) scale<<<blocks, 256>>>(p, v.size());
}
void spare(float* p, const std::vector<float>& v) {
    scale<<<v.size() / 256 + 1, 256>>>(p, v.size());
    std::vector<float> fixed(1000);
    scale<<<CEIL_DIV(fixed.size(), 256), 256>>>(p, 1000);
}
struct Mesh { std::vector<float> cells; };
void ofAField(float* p, const Mesh& mesh) {
    scale<<<CEIL_DIV(mesh.cells.size(), 256), 256>>>(p, mesh.cells.size());  // WANT strict
}

template <class List> void testsBeforeAnUnseenCall(float* p, List items) {
    if (items.size() < 1) return;
    describe(items);
    scale<<<CEIL_DIV(items.size(), 256), 256>>>(p, items.size());
}
