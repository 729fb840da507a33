package interp

import (
	"strings"
	"testing"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
	"cuda-lsp/analysis/source"
)

// traceKernel runs the last function of a file, whose body is given.
func traceKernel(before, body string) *trace.Trace {
	text := before + "\ntemplate <int N> __global__ void k(float *out, int n) {\n__shared__ float s[256]; int t = threadIdx.x;\n" + body + "\n}\n"
	index := decls.NewIndex()
	index.Apply(decls.Prepare(source.NewFile("/a.cu", text), decls.Update{}))
	symbols := index.File("/a.cu").Symbols
	return TraceOf(index.Reader(), symbols[len(symbols)-1])
}

// cooperation lists the barriers, the collectives and the accesses to shared memory. "?" marks what is only possible.
func cooperation(t *trace.Trace) string {
	var words []string
	for _, e := range t.Events {
		var word string
		switch {
		case e.Kind == trace.Barrier:
			word = e.Scope.String()
		case e.Kind == trace.Collective:
			word = "collective"
		case e.Kind != trace.Access || e.Object.Space != model.SharedMemory:
			continue
		case e.Scratch:
			word = "scratch"
		case e.Write:
			word = "write"
		default:
			word = "read"
		}
		if e.Maybe {
			word += "?"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestBarriersAndCollectives(t *testing.T) {
	long := func(head, last string) string {
		return "__device__ float " + head + " {" + strings.Repeat(" x = x * x + 1;", 40) + last + " return x; }"
	}
	const storage = "__shared__ typename C::TempStorage storage; float v[4];"
	for _, c := range []struct{ before, body, want string }{
		{"", "__syncthreads(); __syncwarp(); __threadfence(); __syncthreads_or(n);", "block warp block"},
		{"", "__cluster_barrier_arrive(); __cluster_barrier_wait();", "collective cluster"},
		{"", "__shfl_down_sync(~0u, n, 1); __ballot_sync(~0u, n); wmma::mma_sync(a, b, c, a);", "collective collective collective"},
		{"", "unseen(n); pipe.consumer_wait(); cg::wait(block); __mbarrier_arrive(n);", "block? block? block? block?"},
		{"", "__pipeline_commit(); __pipeline_wait_prior(0);", ""},
		{"", "*out = erfinvf(hsqrt(n)) + __half2float(n) + tex2D<float>(n, 1, 2) + curand_uniform(&n) + std::numeric_limits<int>::max();", ""},
		{"struct P { __device__ P(int) {} };", "P p(n); *out = float(n) + std::lgamma(n) + make_float2(1, 2).x;", ""},
		{"struct P { __device__ P(int) { __syncthreads(); } };", "P p(n);", "block?"},
		{"", `asm("mov.u32 %0, %%laneid;" : "=r"(n)); asm volatile("membar.gl;");`, ""},
		{"", `asm volatile("{\n\tbar.sync 1, 64; }"); asm("cp.async.wait_all;"); asm("wgmma.wait_group.sync.aligned 0;"); asm(TEXT); asm("shfl.sync.up.b32 a, b;");`, "block? block? block? collective"},

		{long("f(float x)", "x = expf(x);"), "f(n);", ""},
		{long("f(float x)", "x = __shfl_xor_sync(~0u, x, 1);"), "f(n);", "collective"},
		{long("f(float x)", "unseen(x);"), "f(n);", ""},
		{"", "unseen.store(n); unseenBlock.store(n);", "block?"},
		{long("f(float x)", "x = unseen(x);"), "f(n);", ""},
		{long("f(float x)", "x = unseenReduce(x);"), "f(n);", "block?"},
		{"", "n = unseen(s); n = unseen(n); static_assert(unseen);", "block?"},
		{long("g(float x)", `asm("bar.sync 0;");`) + long("f(float x)", "g(x);"), "f(n);", "block?"},
		{"__device__ float f(float);", "f(n);", "block?"},
		{long("f(float x, float *p)", "p[0] = x;"), "f(n, s);", "write"},
		{long("f(float x, float &r)", "r = x;"), "f(n, s[t]);", "read? write"},
		{long("f(float x)", ""), "f(s[t]); unseen(s[t]); unseen(s[t / 32]); sqrtf(s[t]);", "read read block? read? block? read"},

		{"", "auto b = cg::this_thread_block(); b.sync(); cg::sync(b); cg::this_grid().sync(); cg::this_cluster().sync();", "block block grid cluster"},
		{"", "cg::thread_block::sync(); cg::coalesced_threads().sync();", "block warp"},
		{"", "auto b = cg::this_thread_block(); cg::tiled_partition<32>(b).sync(); cg::tiled_partition(b, n).sync();", "warp warp"},
		{"", "auto b = cg::this_thread_block(); cg::tiled_partition<64>(b).sync(); cg::tiled_partition<N>(b).sync();", "block? block?"},
		{"", "cg::thread_block_tile<16> w = unseen; for (;;) { w.shfl_down(n, 1); cg::reduce(w, n, cg::plus<int>()); w.sync(); }", "collective collective warp"},
		{"__device__ void f(cg::thread_group g) { g.sync(); }", "f(cg::this_thread_block()); f(unseen);", "block block?"},
		{"template <class G> __device__ void f(const G &g) { g.sync(); }", "auto g = cg::this_grid(); f(g);", "grid"},

		{"", "using C = cub::BlockScan<int, N>;" + storage + "C(storage).ExclusiveSum(n, n);", "collective scratch"},
		{"", "typedef cub::BlockReduce<int, N> C;" + storage + "C c(storage); for (;;) c.Reduce(n, cub::Max());", "collective scratch"},
		{"typedef cub::BlockReduce<int, 64> BlockReduce;", "__shared__ BlockReduce::TempStorage u; BlockReduce(u).Sum(n);", "collective scratch"},
		{"", "typedef cub::BlockScan<int, N> BlockScan; __shared__ U u; BlockScan(u.scan).InclusiveSum(n, n);", "collective scratch"},
		{"", storage + "cub::BlockReduce<int, N>(storage).Sum(n); cub::BlockReduce<int, N>().Sum(n);", "collective scratch collective block?"},
		{"", "using C = cub::BlockLoad<float, 64, 4>;" + storage + "C(storage).Load(out, v);", "collective"},
		{"", "using C = cub::BlockLoad<float, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;" + storage + "C(storage).Load(out, v);", "collective scratch"},
		{"", "using C = cub::BlockStore<float, 64, 4, Policy::ALGORITHM>;" + storage + "C(storage).Store(out, v);", "collective scratch?"},
		{"struct BlockReduce { __device__ int Sum(int x) { return x; } };", "BlockReduce().Sum(n);", ""},
	} {
		if got := cooperation(traceKernel(c.before, c.body)); got != c.want {
			t.Errorf("%s\ngot  %q\nwant %q", c.body, got, c.want)
		}
	}
}

func TestPositionsInGroups(t *testing.T) {
	// Thread (3, 2, 1) of block (5, 1, 0), in blocks of 8 x 4 x 2 and a grid of 6 x 3 x 1.
	place := map[*[3]symbolic.Poly][3]int64{
		&trace.ThreadIdx: {3, 2, 1}, &trace.BlockIdx: {5, 1, 0}, &trace.BlockDim: {8, 4, 2}, &trace.GridDim: {6, 3, 1},
	}
	var evaluate func(v *trace.Value) symbolic.Poly
	evaluate = func(v *trace.Value) symbolic.Poly {
		if v = v.Uncast(); len(v.Args) == 2 {
			return symbolic.Fold(v.Op, evaluate(v.Args[0]), evaluate(v.Args[1]))
		}
		for variable, numbers := range place {
			for axis, number := range numbers {
				if v.Poly.Equal(variable[axis]) {
					return symbolic.Int(number)
				}
			}
		}
		return v.Poly
	}
	const groups = "auto b = cg::this_thread_block(); auto g = cg::this_grid(); auto w = cg::tiled_partition<16>(b);"
	for expression, want := range map[string]int64{
		"b.thread_rank()": 51, "cg::thread_rank(b)": 51, "b.size()": 64, "b.thread_index().y": 2, "b.group_index().x": 5, "b.group_dim().z": 2,
		"w.thread_rank()": 3, "w.num_threads()": 16, "w.meta_group_rank()": 3, "w.meta_group_size()": 4,
		"g.thread_rank()": 11*64 + 51, "g.size()": 18 * 64, "g.block_rank()": 11, "g.num_blocks()": 18,
	} {
		stored := traceKernel("", groups+"*out = "+expression+";").Of(trace.Access)[0].Stored
		if got, known := evaluate(stored).Int(); !known || got != want {
			t.Errorf("%s is %d (known: %t), want %d", expression, got, known, want)
		}
	}
}
