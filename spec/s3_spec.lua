-- Against a real S3 server, which checks signatures and policies.

local expect = require("spec.support.expect")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local minio = require("spec.support.minio")
local object_server = require("spec.support.object_server")
local remote = require("spec.support.remote")
local stoker = require("stoker")

local set_environment = object_server.set_environment

local PHOTOS, SHARDS = remote.INPUTS .. "/photos", "spec/releases/0.1.0/stored/shards"
local KEYS = { AWS_ACCESS_KEY_ID = minio.KEY, AWS_SECRET_ACCESS_KEY = minio.SECRET, AWS_REGION = minio.REGION }

if not minio.PROGRAM then
  return pending("S3 needs MinIO: set MINIO to its path, or run .ci/run s3")
end

object_server.describe("S3", function()
  local server

  setup(function()
    server = minio.start()
    local policies = { private = {}, public = { "s3:GetObject", "s3:ListBucket" }, unlisted = { "s3:GetObject" } }
    for bucket, actions in pairs(policies) do
      server:call("make_bucket", { bucket = bucket, anyone_may = actions })
      server:call("upload", { folder = PHOTOS, path = bucket .. "/photos" })
      server:call("upload", { folder = SHARDS, path = bucket .. "/shards" })
      server:call("put", { path = bucket .. "/note.txt", text = "a note" })
    end
  end)

  before_each(function()
    object_server.isolate(server.url)
  end)

  after_each(loading.clean_up)

  teardown(function()
    object_server.isolate(server.url)
    server:stop()
  end)

  local function shards(root)
    return (remote.epoch("shards", { root = root, size = 10 }))
  end

  it("gives the local batches of an image folder and of shards", function()
    set_environment(KEYS)
    assert.same(remote.photos(PHOTOS), (remote.photos("s3://private/photos")))
    assert.same(shards(SHARDS), shards("s3://private/shards"))
  end)

  it("lists and reads keys with any character", function()
    set_environment(KEYS)
    local folder, names = "odd +&=é", { "!$'(),;@[]", "50%25", "a b", "a&b=<c>", "a+b", "q?#", "~*:", "é" }
    for _, name in ipairs(names) do
      server:call("put", { path = ("private/%s/%s"):format(folder, name), text = name })
    end
    assert.same(names, stoker.files.list("s3://private/" .. folder))
    for _, name in ipairs(names) do
      local url = stoker.files.join("s3://private", folder, name)
      assert.same({ true, name }, { stoker.files.exists(url), stoker.files.read(url) })
    end
  end)

  it("lists more than a page of keys", function()
    set_environment(KEYS)
    local folder = files.temporary_folder()
    for i = 1, 1010 do
      files.write(("%s/%d +.jpg"):format(folder, i), "")
    end
    server:call("upload", { folder = folder, path = "private/many" })
    assert.same(stoker.files.list(folder), stoker.files.list("s3://private/many"))
    assert.equal("", stoker.files.read("s3://private/many/1 +.jpg"))
  end)

  it("finds the bucket's region", function()
    set_environment(KEYS)
    for _, region in ipairs({ false, "ap-south-1" }) do
      set_environment({ AWS_REGION = region })
      assert.same(remote.photos(PHOTOS), (remote.photos("s3://private/photos")))
    end
  end)

  it("takes temporary keys", function()
    local key, secret, token = server:call("temporary_keys", {}):match("(%S+) (%S+) (%S+)")
    set_environment({ AWS_ACCESS_KEY_ID = key, AWS_SECRET_ACCESS_KEY = secret, AWS_SESSION_TOKEN = token })
    assert.same(remote.photos(PHOTOS), (remote.photos("s3://private/photos")))
  end)

  it("takes keys from a profile, and again when they have been renewed", function()
    local function write_keys(secret)
      local text = "[lab]\naws_access_key_id = %s\naws_secret_access_key = %s\n"
      return files.write(loading.path("credentials"), text:format(minio.KEY, secret))
    end
    set_environment({ AWS_SHARED_CREDENTIALS_FILE = write_keys("outdated"), AWS_PROFILE = "lab" })
    local loader = remote.lengths({ "s3://private/note.txt" }, { threads = 0, on_error = "skip" })
    assert.not_matches("outdated", expect.error("HTTP 403 SignatureDoesNotMatch", loading.epoch, loader))
    write_keys(minio.SECRET)
    assert.same({ { length = { #"a note" } } }, (loading.epoch(loader)))
  end)

  it("reads a public bucket unsigned, even beside wrong keys", function()
    assert.same(remote.photos(PHOTOS), (remote.photos("s3://public/photos")))
    set_environment({ AWS_ACCESS_KEY_ID = "unknown", AWS_SECRET_ACCESS_KEY = "unknown" })
    remote.outage("HTTP 403 InvalidAccessKeyId", stoker.files.read, "s3://public/note.txt")
    set_environment({ AWS_NO_SIGN_REQUEST = "yes" })
    assert.equal("a note", stoker.files.read("s3://public/note.txt"))
  end)

  it("reads named objects without the right to list", function()
    local pattern = "/train-{000000..000001}.tar"
    assert.same(shards(SHARDS .. pattern), shards("s3://unlisted/shards" .. pattern))
    assert.same(shards(SHARDS .. pattern), shards(server.url .. "/unlisted/shards" .. pattern))
    remote.outage("HTTP 403 AccessDenied", remote.photos, "s3://unlisted/photos")
  end)

  it("says that a refused request had no keys", function()
    remote.outage("no AWS credentials were found", stoker.files.read, "s3://private/note.txt")
  end)

  it("reads presigned URLs until they expire", function()
    local shard = server:call("presign", { path = "private/shards/train-000000.tar" })
    assert.same(shards(SHARDS .. "/train-000000.tar"), shards(shard))
    assert.is_true(stoker.files.exists(shard))
    local expired = server:call("presign", { path = "private/note.txt", seconds = 1, age = 60 })
    assert.not_matches("X-Amz", remote.outage("HTTP 403", stoker.files.read, expired), 1, true)
  end)

  it("takes a missing key for bad data, but not a missing bucket", function()
    set_environment(KEYS)
    assert.matches("NoSuchKey", expect.bad_data(stoker.image.load, "s3://private/absent.jpg").cause)
    remote.outage("NoSuchBucket", stoker.image.load, "s3://absent/absent.jpg")
  end)

  it("notices an object that is replaced", function()
    set_environment(KEYS)
    server:call("put", { path = "private/changing", text = "one" })
    local loader = remote.lengths({ "s3://private/changing" }, { threads = 0, on_error = "skip" })
    loading.epoch(loader)
    server:call("put", { path = "private/changing", text = "two" })
    expect.error("the object has changed", loading.epoch, loader)
  end)
end)
