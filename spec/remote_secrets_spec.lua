-- Certificates, and where passwords, keys and signatures may go.

local expect = require("spec.support.expect")
local files = require("spec.support.files")
local json = require("stoker.internal.base.json")
local loading = require("spec.support.loading")
local object_server = require("spec.support.object_server")
local remote = require("spec.support.remote")
local stoker = require("stoker")

local set_environment = object_server.set_environment

local KEYS = { AWS_ACCESS_KEY_ID = "HUSH1", AWS_SECRET_ACCESS_KEY = "HUSH2", AWS_SESSION_TOKEN = "HUSH3" }
local QUERY, LIST = "?X-Amz-Credential=HUSH4&X-Amz-Signature=HUSH5HUSH5", "/data/glass/train.txt"

local function with_password(url)
  return (url:gsub("://", "://HUSH6:HUSH7@"))
end

describe("files.redact", function()
  it("leaves all of a message but users, passwords and queries", function()
    local cases = {
      ["a: https://me:p%40ss@host:81/a b.jpg?sig=1&x=2: gone"] = "a: https://host:81/a b.jpg: gone",
      ['"HTTP://me:a/b@host/x?k=v" and http://h?k=v.'] = '"HTTP://host/x" and http://h.',
      ["s3://bucket/what?.jpg"] = "s3://bucket/what?.jpg",
      ["http://host/a@b.jpg; did you mean c?"] = "http://host/a@b.jpg; did you mean c?",
    }
    for text, expected in pairs(cases) do
      assert.equal(expected, stoker.files.redact(text))
    end
  end)
end)

object_server.describe("secrets", function()
  local root, server, other

  setup(function()
    root = remote.folder()
    other, server = object_server.start(root), object_server.start(root)
  end)

  before_each(function()
    server:set({ reset = true, log = true, faults = {} })
    other:set({ reset = true, log = true })
    object_server.isolate(server.url)
    set_environment(KEYS)
    set_environment({ STOKER_REMOTE_RETRY_SECONDS = 0 })
  end)

  after_each(loading.clean_up)

  teardown(function()
    object_server.isolate(server.url)
    server:stop()
    other:stop()
  end)

  local function secret_url(path)
    return with_password(server.url) .. path .. QUERY
  end

  -- The server's complaints repeat the request, as S3's do.
  it("are in no reader's error", function()
    local readers = {
      stoker.files.read,
      stoker.files.list,
      stoker.image.load,
      stoker.npy.load,
      stoker.lists.paths,
      stoker.annotations.coco,
      stoker.video.open,
      stoker.video.read_list,
      function(url)
        stoker.loader({ dataset = "shards", options = { root = url } })
      end,
      function(url)
        stoker.loader({ dataset = "imagefolder", options = { root = ".", size = url } })
      end,
    }
    for _, fault in ipairs({ { status = 403 }, { status = 404 }, { status = 500 }, { action = "reset" } }) do
      server:set({ faults = { fault } })
      for _, read in ipairs(readers) do
        for _, url in ipairs({ secret_url("/data/a b.tar"), "s3://data/a.tar" }) do
          assert.not_matches("HUSH", expect.error("", read, url))
        end
      end
    end
    assert.matches("HUSH1", server:counts().log[2].headers.authorization)
  end)

  it("are not in a script's own error, nor among the samples passed over", function()
    local url = secret_url("/data/absent")
    assert.not_matches("HUSH", loading.failure(("function D:get() error(%q) end"):format("no " .. url)))
    local loader = remote.lengths({ url, secret_url(LIST) }, { on_error = "skip" })
    local _, infos = loading.epoch(loader)
    assert.equal(server.url .. "/data/absent", loader:stats().errors[1].file)
    assert.not_matches("HUSH", json.encode({ loader:stats().errors, infos[1].errors, loader:state() }))
  end)

  it("are not in a state, which holds when they are renewed", function()
    local function open(signature, resume)
      local paths = {}
      for i = 1, 3 do
        paths[i] = ("%s/data/scenes/images/%d.jpg?X-Amz-Signature=%s%d"):format(server.url, i, signature, i)
      end
      return remote.lengths(paths, { resume = resume })
    end
    local first = open("HUSH")
    first:run()()
    assert.not_matches("HUSH", json.encode(first:state()))
    assert.equal(2, (open("renewed", first:state()):run()()))
  end)

  it("are in nothing that the command prints or writes", function()
    local folder, url = files.temporary_folder(), secret_url("/data/scenes")
    local options = "--set format=lines --set annotations=lines.txt --set classes=3 --set size=32 --set "
      .. files.quote("root=" .. url)
    for _, faults in ipairs({ {}, { { status = 404, match = "2.jpg" } } }) do
      server:set({ faults = faults })
      for _, command in ipairs({
        "check",
        "check --json",
        "dump --all --output dump" .. #faults,
        "preview --output a.png",
      }) do
        local words = 'cd %s && STOKER_INDEX_CACHE=cache "$OLDPWD/bin/stoker" %s detection %s'
        local output, code = files.shell(words:format(files.quote(folder), command, options))
        assert.equal(#faults, code, output)
        assert.not_matches("HUSH", output)
      end
    end
    assert.same({ "", 1 }, { files.shell("grep -rl HUSH " .. files.quote(folder)) })
  end)

  it("are in no manifest, index cache, disk cache or state of shards", function()
    files.shell_in(".", ("cp -R spec/releases/0.1.0/stored/shards %s"):format(files.quote(root .. "/data")))
    files.shell_in(root, "touch -d 2020-01-01 data/shards/*")
    local folder, url = files.temporary_folder(), secret_url("/data/shards/train-000001.tar") .. "&key=HUSH8"
    local words = "STOKER_INDEX_CACHE=off bin/stoker index %s --output %s"
    assert.not_matches("HUSH", files.shell_in(".", words:format(files.quote(url), files.quote(folder))))
    for _, manifest in ipairs({ false, folder .. "/stoker.manifest" }) do
      local loader = stoker.loader({
        dataset = "shards",
        options = { root = url, size = 10, manifest = manifest, index_cache = folder .. "/index" },
        disk_cache = { path = folder .. "/disk", bytes = 1e8 },
      })
      loader:run()()
      assert.not_matches("HUSH", json.encode({ loader:state(), loader:stats() }))
      loader:close()
    end
    assert.matches("%.segment", files.shell_in(folder, "find ."))
    assert.same({ "", 1 }, { files.shell("grep -r HUSH " .. files.quote(folder)) })
  end)

  it("go to the host that they are for, also after a redirect on it", function()
    server:set({ faults = { { redirect = server.url, keep_query = true, every = 2, after = -1 } } })
    stoker.files.read(secret_url(LIST))
    stoker.files.read("s3:/" .. LIST)
    local log = server:counts().log
    assert.equal(4, #log)
    assert.same({ LIST .. QUERY, "Basic SFVTSDY6SFVTSDc=" }, { log[2].target, log[2].headers.authorization })
    assert.equal("HUSH3", log[4].headers["x-amz-security-token"])
    assert.not_matches("HUSH2", json.encode(log))
  end)

  it("do not follow a redirect to another host", function()
    server:set({ faults = { { redirect = other.url, keep_query = true } } })
    for _, url in ipairs({ secret_url(LIST), "s3:/" .. LIST }) do
      assert.equal(files.read(root .. LIST), stoker.files.read(url))
    end
    local log = other:counts().log
    assert.equal(2, #log)
    for _, request in ipairs(log) do
      assert.not_matches("HUSH", json.encode(request))
      assert.is_nil(request.headers.authorization)
    end
  end)

  it("do not follow it in another order, or inside another parameter", function()
    local function redirect(query)
      server:set({ faults = { { status = 307, headers = { Location = other.url .. LIST .. query } } } })
    end
    redirect("?X-Amz-Signature=HUSH5HUSH5&part=1&X-Amz-Credential=HUSH4")
    stoker.files.read(secret_url(LIST))
    redirect("?next=%2F%3FX-Amz-Signature%3DHUSH5HUSH5")
    assert.not_matches("HUSH", remote.outage("give the signature away", stoker.files.read, secret_url(LIST)))
    redirect("?X-Amz-Signature=afresh")
    stoker.files.read(secret_url(LIST))
    local log = other:counts().log
    assert.same({ LIST .. "?part=1", LIST .. "?X-Amz-Signature=afresh" }, { log[1].target, log[2].target, log[3] })
  end)

  it("include local files, to which no redirect leads", function()
    server:set({ faults = { { redirect = "file://" .. root } } })
    remote.outage("not http or https", stoker.files.read, server.url .. LIST)
  end)

  it("cannot begin another header, and nor can a name", function()
    expect.bad_data(stoker.files.read, server.url .. "/data/a\r\nX-More: 1?b\r\nX-More: 1")
    expect.bad_data(stoker.files.read, "s3://data/a\r\nX-More: 1")
    for _, request in ipairs(server:counts().log) do
      assert.is_nil(request.headers["x-more"])
    end
    set_environment({ AWS_SESSION_TOKEN = "HUSH\r\nX-More: 1" })
    assert.not_matches("HUSH", remote.outage("control character", stoker.files.read, "s3:/" .. LIST))
  end)

  it("are refused by name if they were pasted with a no-break space", function()
    set_environment({ AWS_ACCESS_KEY_ID = "\194\160HUSH" })
    assert.not_matches("HUSH", remote.outage("not ASCII", stoker.files.read, "s3:/" .. LIST))
  end)

  describe("over TLS", function()
    local function start(name, subject)
      local tls = { certificate = ("%s/%s.crt"):format(root, name), key = ("%s/%s.key"):format(root, name) }
      local words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=spec"
      files.shell_in(
        root,
        ("%s -addext subjectAltName=%s -out %s.crt -keyout %s.key"):format(words, subject, name, name)
      )
      local secure = object_server.start(root, tls)
      return secure, tls.certificate
    end

    it("need a certificate from an authority that is trusted", function()
      local secure, certificate = start("right", "IP:127.0.0.1")
      finally(function()
        secure:stop()
      end)
      for _, name in ipairs({ "STOKER_REMOTE_CA_BUNDLE", "AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE" }) do
        remote.outage("certificate cannot be verified", stoker.files.read, "s3:/" .. LIST)
        set_environment({ [name] = certificate })
        assert.equal(files.read(root .. LIST), stoker.files.read("s3:/" .. LIST))
        set_environment({ [name] = false })
      end
      files.shell_in(root, "mkdir authorities && cp right.crt authorities && openssl rehash authorities")
      set_environment({ SSL_CERT_DIR = root .. "/authorities" })
      assert.equal(files.read(root .. LIST), stoker.files.read("s3:/" .. LIST))
      set_environment({ SSL_CERT_DIR = false })
      assert.equal(5, secure:counts().requests)

      set_environment({ STOKER_REMOTE_CA_BUNDLE = certificate })
      secure:set({ faults = { { redirect = other.url } } })
      remote.outage("an address that is not https", stoker.files.read, secure.url .. LIST)
      assert.equal(0, other:counts().requests)
    end)

    it("need a certificate for that host", function()
      local secure, certificate = start("wrong", "DNS:elsewhere.invalid")
      finally(function()
        secure:stop()
      end)
      set_environment({ STOKER_REMOTE_CA_BUNDLE = certificate })
      remote.outage("certificate cannot be verified", stoker.files.read, secure.url .. LIST)
      assert.equal(0, secure:counts().requests)
    end)
  end)
end)
