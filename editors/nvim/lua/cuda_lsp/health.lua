local M = {}

local doctor_timeout_ms = 30000

function M.check()
  vim.health.start('cuda-lsp')
  if vim.fn.has('nvim-0.11') == 0 then
    vim.health.error('Neovim 0.11 or later is needed')
    return
  end
  local command = vim.lsp.config.cuda_lsp.cmd[1]
  if vim.fn.executable(command) == 0 then
    vim.health.error(command .. ' was not found', {
      'Put cuda-lsp on PATH.',
      "Or name it: vim.lsp.config('cuda_lsp', { cmd = { '/path/to/cuda-lsp' } })",
    })
    return
  end
  local version = vim.system({ command, 'version' }, { text = true }):wait()
  vim.health.ok(('%s (%s)'):format(vim.trim(version.stdout), vim.fn.exepath(command)))
  if #vim.lsp.get_clients({ name = 'cuda_lsp' }) > 0 then
    vim.health.ok('The server is running')
  else
    vim.health.warn('The server is not running', "Call vim.lsp.enable('cuda_lsp') and open a CUDA file.")
  end

  vim.health.start('Running on a GPU (checking and fixing need none of this)')
  local doctor = vim.system({ command, 'doctor' }, { text = true }):wait(doctor_timeout_ms)
  local report = doctor.code == 0 and vim.health.ok or vim.health.warn
  report('cuda-lsp doctor:\n' .. vim.trim(doctor.stdout .. doctor.stderr))
end

return M
