-- :CudaFixAll keeps a file as it was saved: Latin-1 with CRLF.
local lines = vim.fn.readfile('vector add.cu')
lines[1] = '// caf\233'
vim.fn.writefile(vim.split(table.concat(lines, '\r\n') .. '\r', '\n'), 'vector add.cu')
T.open('vector add.cu')
T.expect_diagnostics(8)
-- Neovim holds back the second of two quick edits, and the fixes must still fit it.
vim.fn.append(1, '// one')
vim.wait(10)
vim.fn.append(2, '// two')
vim.cmd.CudaFixAll()
T.contains(T.text(), '*d_sum = nullptr;\n    CUDA_CHECK(cudaMalloc(&d_a, bytes));')
T.contains(T.text(), 'CUDA_CHECK(cudaMalloc(&d_sum, bytes));')
T.expect_diagnostics(1)
T.equal(vim.diagnostic.get(0)[1].code, 'missing-bounds-guard')
T.compile()

local saved = vim.fn.readblob('vector add.cu')
T.contains(saved, '// caf\233\r\n')
T.equal({ saved:find('[^\r]\n'), saved:find('\r\r') }, {})
