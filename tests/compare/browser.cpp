#include "browser.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

namespace halotile::test {
namespace {

using Json = nlohmann::json;

constexpr int kPatienceMs = 240'000;  // Only so that a browser that hangs ends the test.

}  // namespace

std::filesystem::path Browser::find() {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    for (const char* name : {"/chromium", "/google-chrome"}) {
      if (::access((folder + name).c_str(), X_OK) == 0) return folder + name;
    }
  }
  return {};
}

Browser::Browser(const std::filesystem::path& profile) {
  const std::string program = find();
  const std::string folder = "--user-data-dir=" + profile.string();
  std::array<int, 2> ends{};
  const bool connected = ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  process_ = connected ? ::fork() : -1;
  if (process_ < 0) throw std::runtime_error("cannot start Chromium");
  if (process_ == 0) {
    ::setpgid(0, 0);
    const int end = ::fcntl(ends[1], F_DUPFD_CLOEXEC, 10);
    ::dup2(::open("/dev/null", O_WRONLY), STDERR_FILENO);
    ::dup2(end, 3);
    ::dup2(end, 4);
    // Its sandbox refuses root, as which CI runs. It opens only the test's own pages.
    ::execl(program.c_str(), program.c_str(), "--headless", "--no-sandbox", "--disable-gpu",
            "--disable-dev-shm-usage", "--remote-debugging-pipe", "--disable-background-networking",
            "--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
            "--window-size=1400,900", folder.c_str(), "about:blank", nullptr);
    ::_exit(127);
  }
  ::close(ends[1]);
  channel_ = ends[0];
  const Json target = Json::parse(call("Target.createTarget", R"({"url": "about:blank"})"));
  const Json attach = {{"targetId", target.at("targetId")}, {"flatten", true}};
  session_ = Json::parse(call("Target.attachToTarget", attach.dump())).at("sessionId");
  for (const char* domain : {"Runtime.enable", "Log.enable", "Network.enable"}) call(domain);
}

Browser::~Browser() {
  ::close(channel_);  // It quits when the pipe closes.
  ::waitpid(process_, nullptr, 0);
  ::kill(-process_, SIGKILL);  // Its helpers may linger, and write to the profile.
}

std::string Browser::receive() {
  while (!received_.contains('\0')) {
    pollfd ready{channel_, POLLIN, 0};
    std::array<char, 65536> bytes{};
    const ssize_t count =
        ::poll(&ready, 1, kPatienceMs) == 1 ? ::read(channel_, bytes.data(), bytes.size()) : 0;
    if (count <= 0) {
      ::kill(-process_, SIGKILL);
      throw std::runtime_error("Chromium has ended or hangs");
    }
    received_.append(bytes.data(), count);
  }
  std::string message = received_.substr(0, received_.find('\0'));
  received_.erase(0, message.size() + 1);
  return message;
}

std::string Browser::call(const std::string& method, const std::string& parameters) {
  Json request = {{"id", ++calls_}, {"method", method}, {"params", Json::parse(parameters)}};
  if (!session_.empty()) request["sessionId"] = session_;
  const std::string text = request.dump();
  ::send(channel_, text.c_str(), text.size() + 1, MSG_NOSIGNAL);
  while (true) {
    const Json message = Json::parse(receive());
    const std::string event = message.value("method", "");
    const bool logs_error =
        event == "Log.entryAdded" && message.at("params").at("entry").at("level") == "error";
    if (event == "Runtime.exceptionThrown" || logs_error) errors_.push_back(message.dump());
    if (event == "Network.requestWillBeSent")
      requests_.push_back(message.at("params").at("request").at("url"));
    if (message.value("id", 0) != calls_) continue;
    if (!message.contains("result") || message.at("result").contains("exceptionDetails")) {
      throw std::runtime_error(text + " gave " + message.dump());
    }
    return message.at("result").dump();
  }
}

void Browser::open(const std::filesystem::path& page) {
  call("Page.navigate", Json{{"url", "file://" + page.string()}}.dump());
  wait_until("location.protocol === 'file:' && document.readyState === 'complete'");
}

std::string Browser::evaluate(const std::string& expression) {
  // After a frame, since moves of the mouse are delivered with the next one.
  const Json request = {
      {"expression", "new Promise(requestAnimationFrame).then(() => String(" + expression + "))"},
      {"awaitPromise", true}};
  return Json::parse(call("Runtime.evaluate", request.dump())).at("result").at("value");
}

void Browser::wait_until(const std::string& expression) {
  constexpr int kPauseMs = 20;
  for (int waited = 0; evaluate(expression) != "true"; waited += kPauseMs) {
    if (waited > kPatienceMs / 4) throw std::runtime_error("never true: " + expression);
    ::usleep(kPauseMs * 1000);
  }
}

void Browser::press(const std::string& key) {
  static const std::map<std::string, int> codes = {{"Tab", 9},         {"Enter", 13},     {"End", 35},
                                                   {"Home", 36},       {"ArrowLeft", 37}, {"ArrowUp", 38},
                                                   {"ArrowRight", 39}, {"ArrowDown", 40}};
  Json event = {
      {"type", "keyDown"}, {"key", key}, {"windowsVirtualKeyCode", codes.contains(key) ? codes.at(key) : 0}};
  if (key.size() == 1 || key == "Enter") event["text"] = key == "Enter" ? "\r" : key;
  call("Input.dispatchKeyEvent", event.dump());
  event["type"] = "keyUp";
  call("Input.dispatchKeyEvent", event.dump());
}

void Browser::mouse(const std::string& action, const std::string& selector, double across) {
  const Json box = Json::parse(
      evaluate("JSON.stringify(document.querySelector('" + selector + "').getBoundingClientRect())"));
  const Json event = {{"type", action},
                      {"x", box.at("x").get<double>() + across * box.at("width").get<double>()},
                      {"y", box.at("y").get<double>() + box.at("height").get<double>() / 2},
                      {"button", action == "mouseWheel" ? "none" : "left"},
                      {"clickCount", 1},
                      {"deltaX", 0},
                      {"deltaY", -200}};
  call("Input.dispatchMouseEvent", event.dump());
}

}  // namespace halotile::test
