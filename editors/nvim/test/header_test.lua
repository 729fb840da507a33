-- The files of one program get one header, which is on the disk as soon as a fix needs it.
vim.fn.delete('vector add.cu')
vim.fn.writefile({ 'void clear(float* data);', 'void start();' }, 'steps.h')
vim.fn.writefile({ '#include "steps.h"', 'int main() {', '    start();', '    cudaDeviceSynchronize();', '}' }, 'main.cu')
vim.fn.writefile({ '#include "steps.h"', 'void clear(float* data) {', '    cudaMemset(data, 0, 4);', '}' }, 'clear.cu')
vim.fn.writefile({ '#include <cuda.h>', '#include "steps.h"', 'void start() {', '    cuInit(0);', '}' }, 'start.cu')

local function expect_shared()
  T.compile()
  T.expect_diagnostics(0)
  T.contains(T.text(), '#include "cuda_check.h"')
  T.equal(T.text():find('#define'), nil)
  T.equal(vim.fn.getbufinfo({ bufmodified = 1 }), {})
end

T.open('clear.cu')
T.expect_diagnostics(1)
T.fix('cudaMemset', 'CUDA_CHECK')
expect_shared()

-- On save, a second macro goes into the same header.
vim.api.nvim_create_autocmd('BufWritePre', { pattern = '*.cu', command = 'CudaFixAll' })
T.open('start.cu')
T.expect_diagnostics(1)
expect_shared()
T.equal(vim.fn.readblob('cuda_check.h'):find('\n\n$'), nil)
