// Headless Chromium, driven through its DevTools pipe with real key and mouse events.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace halotile::test {

class Browser {
 public:
  /// Chromium's program on the PATH; empty if there is none.
  static std::filesystem::path find();

  /// Keeps its settings in the folder `profile`, and can reach no host.
  explicit Browser(const std::filesystem::path& profile);
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  void open(const std::filesystem::path& page);
  /// The value of a JavaScript expression, as a string.
  std::string evaluate(const std::string& expression);
  /// Throws if the expression does not become true.
  void wait_until(const std::string& expression);

  /// A character, or Tab, Enter, End, Home or an arrow by its name in KeyboardEvent.key.
  void press(const std::string& key);
  /// "mousePressed", "mouseMoved", "mouseReleased" or "mouseWheel", at a share of the element's width and at
  /// half its height.
  void mouse(const std::string& action, const std::string& selector, double across);

  /// The page's uncaught exceptions, its logged errors, and the addresses that it asked for.
  const std::vector<std::string>& errors() const { return errors_; }
  const std::vector<std::string>& requests() const { return requests_; }

 private:
  /// Both the parameters and the result are JSON.
  std::string call(const std::string& method, const std::string& parameters = "{}");
  std::string receive();

  pid_t process_ = 0;
  int channel_ = -1;
  int calls_ = 0;
  std::string session_;
  std::string received_;
  std::vector<std::string> errors_;
  std::vector<std::string> requests_;
};

}  // namespace halotile::test
