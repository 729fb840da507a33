local function report()
  vim.cmd.checkhealth('cuda_lsp')
  T.wait('the report', function()
    return vim.bo.filetype == 'checkhealth'
  end)
  local text = T.text()
  vim.cmd.bwipeout()
  return text
end

T.open('vector add.cu')
local healthy = report()
T.contains(healthy, 'The server is running')
T.contains(healthy, 'nvcc')

vim.lsp.config('cuda_lsp', { cmd = { 'no-such-cuda-lsp' } })
T.contains(report(), 'no-such-cuda-lsp was not found')
