local Point = {}
Point.__index = Point

local function new(x, y)
  return setmetatable({ x = x, y = y }, Point)
end

function Point:plus(other)
  return new(self.x + other.x, self.y + other.y)
end

local function main(steps)
  local sum = new(0, 0)
  for _ = 1, steps do sum = sum:plus(new(1, 2)) end
  print(sum.x // steps)
  print(sum.y // steps)
end

main(4000000)
