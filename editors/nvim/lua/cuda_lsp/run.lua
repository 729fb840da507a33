-- Shows a run: its output in a window, its findings in the quickfix list and beside their lines.
local M = {}

local output_name = 'cuda-lsp://run'
local output_height = 10
local list_title = 'CUDA run'
local run_source = 'cuda-lsp run'
local quickfix_types = { error = 'E', warning = 'W', hint = 'N' }
local verdict_levels = { failed = vim.log.levels.WARN, unavailable = vim.log.levels.WARN }
local marks = vim.api.nvim_create_namespace('cuda_lsp.faults')

local output ---@type integer?
local list_id ---@type integer?
local revealed ---@type table?

local function change_output(change)
  if not (output and vim.api.nvim_buf_is_loaded(output)) then
    return
  end
  vim.bo[output].modifiable = true
  change()
  vim.bo[output].modifiable = false
  for _, window in ipairs(vim.fn.win_findbuf(output)) do
    if window ~= vim.api.nvim_get_current_win() then
      vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(output), 0 })
    end
  end
end

local function append(text)
  change_output(function()
    vim.api.nvim_buf_set_text(output, -1, -1, -1, -1, vim.split(text, '\r?\n'))
  end)
end

local function note(text)
  change_output(function()
    local last_line_is_empty = vim.api.nvim_buf_get_lines(output, -2, -1, false)[1] == ''
    vim.api.nvim_buf_set_lines(output, last_line_is_empty and -2 or -1, -1, false, vim.split(text .. '\n', '\n'))
  end)
end

local function open_output()
  if not (output and vim.api.nvim_buf_is_loaded(output)) then
    output = vim.fn.bufadd(output_name)
    vim.bo[output].buftype = 'nofile'
    vim.bo[output].swapfile = false
    vim.fn.bufload(output)
    vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = output, desc = 'Close the output' })
  end
  change_output(function()
    vim.api.nvim_buf_set_lines(output, 0, -1, false, {})
  end)
  if vim.fn.bufwinid(output) == -1 then
    vim.api.nvim_open_win(output, false, { split = 'below', win = -1, height = output_height, style = 'minimal' })
  end
end

local function quickfix_item(finding, encoding)
  local item = finding.location and vim.lsp.util.locations_to_items({ finding.location }, encoding)[1] or {}
  item.text = finding.message
  item.type = quickfix_types[finding.severity]
  return item
end

--- Fills the quickfix list and moves to the first cause, again only if a later pass finds a better line.
local function list_findings(findings, encoding)
  local items = vim.tbl_map(function(finding)
    return quickfix_item(finding, encoding)
  end, findings)
  vim.fn.setqflist({}, 'r', { id = list_id, items = items })
  for index, item in ipairs(items) do
    if item.filename and item.type == 'E' then
      local undisturbed = vim.fn.mode() == 'n' and vim.fn.getqflist({ id = 0 }).id == list_id
      if undisturbed and not vim.deep_equal(revealed, findings[index].location) then
        revealed = findings[index].location
        vim.cmd.cc({ count = index, mods = { silent = true } })
      end
      break
    end
  end
  return items
end

local function finish(result, encoding)
  note('')
  for index, item in ipairs(list_findings(result.findings, encoding)) do
    local place = item.filename and ('%s:%d: '):format(vim.fn.fnamemodify(item.filename, ':~:.'), item.lnum) or ''
    note(('%s%s: %s'):format(place, result.findings[index].severity, item.text))
  end
  note(result.verdict)
  vim.g.cuda_lsp_status = result.status
  -- A long message would stop at the hit-enter prompt; the window has the whole verdict.
  vim.notify('cuda-lsp: run ' .. result.status, verdict_levels[result.status] or vim.log.levels.INFO)
end

--- Writes each run error beside its line, unless the user's diagnostics already do.
local function mark_faults(event)
  if not vim.api.nvim_buf_is_loaded(event.buf) then
    return
  end
  vim.api.nvim_buf_clear_namespace(event.buf, marks, 0, -1)
  local shown = vim.diagnostic.config()
  if shown.virtual_text or shown.virtual_lines then
    return
  end
  local marked = {}
  for _, found in ipairs(vim.diagnostic.get(event.buf, { severity = vim.diagnostic.severity.ERROR })) do
    if found.source == run_source and not marked[found.lnum] then
      marked[found.lnum] = true
      local text = { { '  ' .. found.message:match('[^\n]*'), 'DiagnosticVirtualTextError' } }
      vim.api.nvim_buf_set_extmark(event.buf, marks, found.lnum, 0, { virt_text = text, strict = false })
    end
  end
end

vim.api.nvim_create_autocmd({ 'DiagnosticChanged', 'BufWinEnter' }, {
  group = vim.api.nvim_create_augroup('cuda_lsp.faults', {}),
  callback = mark_faults,
})

--- Handles the server's cuda-lsp/runEvent notification.
function M.on_event(event, client_id)
  local client = vim.lsp.get_client_by_id(client_id)
  if not client then
    return
  end
  if event.kind == 'begin' then
    vim.g.cuda_lsp_status = 'running'
    revealed = nil
    open_output()
    local reuse = list_id and vim.fn.getqflist({ id = 0 }).id == list_id
    vim.fn.setqflist({}, reuse and 'r' or ' ', { title = list_title, items = {} })
    list_id = vim.fn.getqflist({ id = 0 }).id
  elseif event.kind == 'output' then
    append(event.text)
  elseif event.kind == 'progress' then
    note('[' .. event.text .. ']')
  elseif event.kind == 'partial' then
    list_findings(event.result.findings, client.offset_encoding)
  elseif event.kind == 'end' then
    finish(event.result, client.offset_encoding)
  end
end

return M
