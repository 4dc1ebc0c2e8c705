local function words(prefix, letters)
  if letters == 0 then return 1 end
  return words(prefix .. "a", letters - 1) + words(prefix .. "b", letters - 1)
end

print(words("", 21) // 1024)
