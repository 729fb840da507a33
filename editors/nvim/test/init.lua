-- What a user's init.lua needs, and the helpers of the scenarios beside this file.
vim.opt.runtimepath:prepend(vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, 'S').source:sub(2))))
vim.lsp.enable('cuda_lsp')

-- Only a failing test comes near this.
local patience_ms = 120000

local T = {}
_G.T = T

function T.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n')
end

function T.wait(what, done)
  if not vim.wait(patience_ms, done, 10) then
    local found = vim.tbl_map(function(diagnostic)
      return ('%d: %s'):format(diagnostic.lnum + 1, diagnostic.message)
    end, vim.diagnostic.get())
    error(('waited in vain for %s\n%s\n%s'):format(what, table.concat(found, '\n'), T.text()), 2)
  end
end

function T.equal(got, want)
  if not vim.deep_equal(got, want) then
    error(('got %s, want %s'):format(vim.inspect(got), vim.inspect(want)), 2)
  end
end

function T.contains(text, part)
  if not text:find(part, 1, true) then
    error(('%q is not in:\n%s'):format(part, text), 2)
  end
end

--- Edits a file, and waits for the server to attach.
function T.open(name)
  vim.cmd.edit(vim.fn.fnameescape(name))
  T.wait('the server', function()
    return #vim.lsp.get_clients({ name = 'cuda_lsp', bufnr = 0 }) == 1
  end)
end

function T.expect_diagnostics(count)
  T.wait(count .. ' diagnostics', function()
    return #vim.diagnostic.get(0) == count
  end)
end

--- Applies the first code action whose title matches, with the cursor at the start of a line.
function T.code_action(line_part, title_pattern)
  vim.fn.cursor(1, 1)
  vim.fn.cursor(vim.fn.search('\\V' .. line_part, 'c'), 1)
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.select = function(choices, _, choose)
    choose(vim.iter(choices):find(function(choice)
      return choice.action.title:find(title_pattern)
    end))
  end
  vim.lsp.buf.code_action()
end

function T.fix(line_part, title_pattern)
  local before = vim.b.changedtick
  T.code_action(line_part, title_pattern)
  T.wait('the fix ' .. title_pattern, function()
    return vim.b.changedtick ~= before
  end)
end

function T.compile()
  vim.cmd.write()
  local nvcc = vim.system({ 'nvcc', '-c', vim.api.nvim_buf_get_name(0) }, { text = true }):wait()
  assert(nvcc.code == 0, nvcc.stderr .. T.text())
end
