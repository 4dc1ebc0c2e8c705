local function counter(count)
  return function()
    count = count + 1
    return count
  end
end

local function main(steps)
  local sum = 0
  for _ = 1, steps do
    local next = counter(0)
    sum = sum + next() + next()
  end
  print(sum // steps)
end

main(5000000)
