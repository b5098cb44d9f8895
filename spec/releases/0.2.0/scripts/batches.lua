-- The rest of a loader's run, without its pictures.

return function(loader, options)
  local batches = {}
  for n, batch, info in loader:run(options) do
    batch.input = nil
    batches[#batches + 1] = { n = n, values = batch, about = info }
  end
  return batches
end
