-- The broken vector add is mended by its three fixes, and then compiles.
T.open('vector add.cu')
T.expect_diagnostics(8)
T.wait('the launch hint', function()
  local hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  return hint and hint.inlay_hint.label == '3 blocks × 256 = 768 threads, 157 idle'
end)

T.fix('sum[i] = a[i]', '^Guard')
T.expect_diagnostics(7)
T.fix('cudaMalloc(&d_a', 'CUDA_CHECK')
T.expect_diagnostics(6)
T.fix('add<<<', '^Check the launch and wait')
T.expect_diagnostics(5)
T.fix('cudaMemcpy(d_a', '^Fix all unchecked%-call')
T.expect_diagnostics(0)
T.compile()
