-- Keeps one throttle's log in the hash KEYS[1], as `backoff_throttle::fleet::Store` asks. It numbers
-- and dates the entries, and reads none of them.
--
-- ARGV is one of:
--   append      ENTRY   EPOCH for a new log   MILLISECONDS for which the log must last
--   checkpoint  LEDGER  EPOCH                 POSITION
--   reset       -       EPOCH                 -

local VERSION, HEAD, LEDGER, V1 = 2, 'fleet', 'ledger', 'v1'
-- Without checkpoints, a log loses its oldest entries beyond this many.
local LONGEST = 1024
local SPARE = 30000

local key, verb, body, epoch, number = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])

local function check(json)
  return string.sub(redis.sha1hex(json), 1, 8)
end

local function seal(head)
  local json = cjson.encode(head)
  return VERSION .. ' ' .. check(json) .. ' ' .. json
end

local function fields(first, last)
  local names = {}
  for position = first, last do
    names[#names + 1] = position
  end
  return unpack(names)
end

local life = redis.call('PTTL', key)
local stored = redis.pcall('HMGET', key, HEAD, LEDGER, V1)
if stored.err and not string.find(stored.err, 'WRONGTYPE') then
  return stored
end
-- The head is "VERSION CHECK JSON" in every version, so each can tell another from rubbish.
local version, sum, json = string.match(stored[1] or '', '^(%d%d?%d?) (%x+) (.*)$')
version = version and sum == check(json) and tonumber(version)
if version and version > VERSION and life >= 0 then
  return redis.error_reply('FORMAT the key is in format ' .. version .. ', and this release reads ' .. VERSION)
end
local head = version == VERSION and cjson.decode(json)

if verb ~= 'append' then
  if not head or head.epoch ~= epoch then
    return 0
  elseif verb == 'reset' then
    return redis.call('UNLINK', key)
  elseif number <= head.summed or number > head.last then
    return 0
  end
  local summed = head.summed
  head.summed = number
  redis.call('HSET', key, HEAD, seal(head), LEDGER, body)
  return redis.call('HDEL', key, V1, fields(summed + 1, number))
end

local was_rubbish = 0
if not head then
  head, stored = { epoch = epoch, now = 0, ends = 0, summed = 0, last = 0 }, {}
  if life ~= -2 then
    redis.call('UNLINK', key)
    was_rubbish = version == 1 and 0 or 1
  end
  if version == 1 then
    -- Its head stands for the ledger until the first checkpoint, and its clock runs on.
    local old = cjson.decode(json)
    head.now, stored[3] = old.now + (life >= 0 and math.max(0, old.life - life) or 0), json
    redis.call('HSET', key, V1, json)
  end
  life = -2
end

-- The clock is how far the key's life has run down. It never goes back, and needs no TIME.
if life >= 0 then
  head.now = math.max(head.now, head.ends - life)
end
if life < number then
  head.ends = head.now + number + SPARE
end
head.last = head.last + 1
local dropped = head.last - head.summed > LONGEST
head.summed = head.summed + (dropped and 1 or 0)
redis.call('HSET', key, HEAD, seal(head), head.last, head.now .. ' ' .. body)
if life < number then
  redis.call('PEXPIRE', key, number + SPARE)
end
if dropped then
  redis.call('HDEL', key, head.summed)
end
local entries = redis.call('HMGET', key, fields(head.summed + 1, head.last))
return { was_rubbish, head.epoch, head.summed, stored[2] or '', stored[3] or '', entries }
