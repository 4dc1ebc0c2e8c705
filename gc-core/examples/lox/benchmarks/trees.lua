local Tree = {}
Tree.__index = Tree

local function new(depth)
  if depth > 0 then
    return setmetatable({ left = new(depth - 1), right = new(depth - 1) }, Tree)
  end
  return setmetatable({ left = false, right = false }, Tree)
end

function Tree:size()
  if not self.left then return 1 end
  return 1 + self.left:size() + self.right:size()
end

local function main(deepest)
  local kept = new(deepest)
  local count = 16
  for depth = deepest, 4, -4 do
    local nodes = 0
    for _ = 1, count do nodes = nodes + new(depth):size() end
    print(nodes // count)
    count = count * 16
  end
  print(kept:size())
end

main(16)
