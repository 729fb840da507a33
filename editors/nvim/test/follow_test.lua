-- Findings follow the disk, which Neovim does not watch on Linux, and hold still beside a half-typed statement.
vim.fn.writefile({ '#include "after.cuh"', '__global__ void k() {}', 'int main() {', '    k<<<1, 1>>>();', '    after();', '}' }, 'a.cu')
vim.fn.writefile({ 'inline void after() {}' }, 'after.cuh')
T.open('a.cu')

local function expect(codes)
  T.wait(vim.inspect(codes), function()
    local shown = vim.tbl_map(function(diagnostic)
      return diagnostic.code or 'notice'
    end, vim.diagnostic.get(0))
    table.sort(shown)
    return vim.deep_equal(shown, codes)
  end)
end
expect({ 'unchecked-launch' })

vim.api.nvim_buf_set_lines(0, 5, 5, false, { '    int n = (' })
expect({ 'notice', 'unchecked-launch' })
vim.cmd.write()
expect({ 'notice' })
vim.api.nvim_buf_set_lines(0, 5, 6, false, {})
expect({ 'unchecked-launch' })

vim.fn.mkdir('include')
vim.fn.writefile({ 'inline void after() { if (cudaGetLastError() != cudaSuccess) exit(1); }' }, 'include/after.cuh')
vim.fn.delete('after.cuh')
expect({})
