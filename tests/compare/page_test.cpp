// The HTML report, in a real browser.
#include <fmt/core.h>

#include <memory>

#include "browser.hpp"
#include "pairs.hpp"
#include "tests/cli/process.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

class Page : public WithProgram {
 protected:
  void SetUp() override {
    if (Browser::find().empty())
      GTEST_SKIP() << "Chromium is not installed, so the HTML report is not tested";
    browser_ = std::make_unique<Browser>(path("profile"));
  }
  void TearDown() override {
    if (!browser_) return;
    EXPECT_THAT(browser_->errors(), IsEmpty());
    EXPECT_THAT(browser_->requests(), ElementsAre(EndsWith("/r.html")));
  }

  void put_pair(const std::string& name, const ConstView& expected, const ConstView& actual) const {
    put(path("want") / name, expected);
    put(path("got") / name, actual);
  }

  void open_report() {
    const Outcome outcome = run({"compare", "want", "got", "--html", "r.html", "--junit", "r.xml"});
    EXPECT_NE(outcome.code, 0) << outcome;
    for (const char* folder : {"want", "got"}) std::filesystem::remove_all(path(folder));
    browser_->open(path("r.html"));
    press({});
  }

  /// Waits for the pictures before each key and after the last.
  void press(const Words& keys) {
    const std::string settled = "!$('viewer').hasAttribute('aria-busy')";
    browser_->wait_until(settled);
    for (const std::string& key : keys) {
      browser_->press(key);
      browser_->wait_until(settled);
    }
  }

  std::string text_of(const std::string& id) { return browser_->evaluate("$('" + id + "').textContent"); }
  std::string values() {
    return browser_->evaluate(
        "[...$('values').rows].map((row) => [...row.cells].map((cell) => cell.textContent).join(' "
        "')).join('; ')");
  }
  std::string panes() {
    return browser_->evaluate(
        "[...document.querySelectorAll('figure:not([hidden])')].map((pane) => pane.id)");
  }
  /// At a share of the pane's width, a little below its middle.
  std::string colour_in(const std::string& pane, double across) {
    return browser_->evaluate(
        fmt::format("((c) => c.getContext('2d').getImageData(c.width * {}, c.height * 0.55, 1, "
                    "1).data)($('{}').querySelector('canvas'))",
                    across, pane));
  }

  std::unique_ptr<Browser> browser_;
};

TEST_F(Page, ListsAThousandCasesFailuresFirstAndWorksByKeyboard) {
  const Frame changed = nudged(input_, {20, 30});
  for (int i = 0; i < 1000; ++i) put_pair(fmt::format("{:04}.png", i), input_, i % 2 == 1 ? changed : input_);
  std::filesystem::remove(path("got/0998.png"));
  open_report();
  EXPECT_EQ(text_of("verdict"), "501 of 1,000 failed");
  EXPECT_EQ(browser_->evaluate("$('cases').children.length"), "1000");
  EXPECT_EQ(browser_->evaluate("[499, 500, 501].map((i) => $('cases').children[i].textContent)"),
            "differs0999.png,missing0998.png,passed0000.png");
  EXPECT_EQ(text_of("name"), "0001.png");
  EXPECT_EQ(panes(), "expected,actual,difference");

  press({"j", "j", "k"});
  EXPECT_EQ(text_of("name"), "0003.png");
  press({"/", "m", "i", "s", "s", "Enter"});
  EXPECT_EQ(text_of("name"), "0998.png");
  EXPECT_EQ(panes(), "expected");
  browser_->evaluate("$('filter').select()");
  press({"0", "9", "Tab", "End", "ArrowUp"});
  EXPECT_EQ(text_of("name"), "0994.png");
  press({"Home", "Tab", "Tab", "Tab", "Enter", "ArrowRight", "ArrowUp"});
  EXPECT_EQ(text_of("name"), "0009.png");
  EXPECT_EQ(text_of("zoom"), "6400%");
  EXPECT_THAT(values(), HasSubstr("pixel (21, 29)"));
  press({"+", "-", "-"});
  EXPECT_EQ(text_of("zoom"), "3200%");
}

TEST_F(Page, ShowsTheTrueValuesOfEveryType) {
  const Frame deep = with_sample(random_image({33, 21, 1, Type::u16}), {30, 20}, 0, 0x12ff);
  put_pair("1.png", deep, with_sample(deep, {30, 20}, 0, 0x1300));
  const Frame clear =
      drawn_image({9, 9, 4}, [](int x, int, int channel) { return channel == 3 ? 0 : 11 * x + channel; });
  put_pair("2.png", clear, with_sample(clear, {7, 1}, 3, 1));
  const Frame floats = with_sample(random_image({20, 20, 1, Type::f32}), {3, 4}, 0, 0.1);
  put_pair("3.tif", floats, with_sample(floats, {3, 4}, 0, std::nextafter(0.1F, 1.0F)));
  put_pair("4.tif", floats, with_sample(floats, {3, 4}, 0, NAN));
  put_pair("5.npy", flat_image({5, 5, 1, Type::s16}, -1020), flat_image({5, 5, 1, Type::s16}, 3));
  const Frame wide = flat_image({20000, 3}, 7);
  put_pair("6.png", wide, nudged(wide, {19000, 1}));
  put_pair("7.png", flat_image({4, 4}, 1), flat_image({6, 2, 3}, 2));
  open_report();

  for (const char* expected :
       {"pixel (30, 20) grey; expected 4863; actual 4864; difference +1",
        "pixel (7, 1) red green blue alpha; expected 77 78 79 0; actual 77 78 79 1; difference 0 0 0 +1",
        "pixel (3, 4) grey; expected 0.1; actual 0.10000001; difference +7.45058e-9",
        "pixel (3, 4) grey; expected 0.1; actual NaN; difference NaN",
        "pixel (0, 0) grey; expected -1020; actual 3; difference +1023",
        "pixel (19000, 1) grey; expected 7; actual 8; difference +1",
        "pixel (0, 0) grey; expected 1; actual 2 2 2"}) {
    press({"e"});
    EXPECT_EQ(values(), expected);
    EXPECT_EQ(text_of("notice").starts_with("Only 4096x3+15904+0"), text_of("name") == "6.png");
    press({"j"});
  }
  EXPECT_EQ(text_of("message"), "the size is 6x2, not 4x4; the channel count is 3, not 1");

  press({"k"});
  browser_->evaluate(
      "window.drawn = new Set(), CanvasRenderingContext2D.prototype.fillText = (text) => drawn.add(text)");
  press({"e"});
  EXPECT_EQ(browser_->evaluate("[...drawn].sort()"), "+1,7,8");
}

TEST_F(Page, HasASliderAndZoomForKeyboardAndMouse) {
  put_pair("a.png", flat_image({400, 100}, 10), flat_image({400, 100}, 200));
  open_report();
  const std::string dark = "10,10,10,255";
  const std::string light = "200,200,200,255";
  EXPECT_EQ(colour_in("expected", 0.5), dark);
  EXPECT_EQ(colour_in("actual", 0.5), light);
  EXPECT_EQ(colour_in("difference", 0.5), "255,0,0,255");
  press({"c"});
  EXPECT_EQ(colour_in("actual", 0.5), "255,255,255,255");

  press({"c", "s"});
  EXPECT_EQ(panes(), "wipe,difference");
  EXPECT_EQ(colour_in("wipe", 0.49), dark);
  EXPECT_EQ(colour_in("wipe", 0.51), light);
  press({"ArrowRight", "ArrowRight"});
  EXPECT_EQ(colour_in("wipe", 0.51), dark);
  browser_->mouse("mousePressed", "#wipe canvas", 0.52);
  browser_->mouse("mouseMoved", "#wipe canvas", 0.2);
  browser_->mouse("mouseReleased", "#wipe canvas", 0.2);
  EXPECT_EQ(colour_in("wipe", 0.19), dark);
  EXPECT_EQ(colour_in("wipe", 0.21), light);

  for (const char* action : {"mousePressed", "mouseReleased"}) browser_->mouse(action, "#wipe canvas", 0.751);
  EXPECT_THAT(values(), HasSubstr("pixel (300, "));
  const int zoom = std::stoi(text_of("zoom"));
  browser_->mouse("mouseWheel", "#wipe canvas", 0.751);
  browser_->wait_until(fmt::format("Math.abs(parseInt($('zoom').value) - {}) <= 1", 2 * zoom));
  browser_->mouse("mouseMoved", "#wipe canvas", 0.501);
  EXPECT_THAT(values(), HasSubstr("pixel (250, "));
}

TEST_F(Page, ShowsOddNamesAsText) {
  const Words names = {"1<img src=x onerror=document.title=1>.png",
                       "2<!--<script>.png",
                       "3</script><b>.png",
                       "4\"'&amp;\\u0041${x}`.png",
                       "5\x01\t\n\x7f.png",
                       "6\xff\xc3.png",
                       "7\u2028\uffff\U0001F600.png"};
  for (const std::string& name : names) put_pair(name, input_, nudged(input_, {1, 1}));
  save("got/8<i>.png", "damaged");
  save("want/8<i>.png", "damaged");
  open_report();
  EXPECT_THAT(text_of("message"), HasSubstr("cannot read want/8<i>.png"));
  for (const std::string& shown :
       {names[0], names[1], names[2], names[3], std::string(R"(5\x01\x09\x0a\x7f.png)"),
        std::string("6\uFFFD\uFFFD.png"), names[6]}) {
    press({"j"});
    EXPECT_EQ(text_of("name"), shown);
    EXPECT_EQ(panes(), "expected,actual,difference");
  }
  EXPECT_EQ(browser_->evaluate("document.querySelectorAll('img, b').length"), "0");

  // The browser's XML parser is a strict judge of the JUnit file.
  std::string escaped;
  for (const unsigned char byte : contents(path("r.xml"))) escaped += fmt::format("%{:02x}", byte);
  EXPECT_THAT(browser_->evaluate("[...new DOMParser().parseFromString(decodeURIComponent('" + escaped +
                                 "'), 'text/xml').querySelectorAll('parsererror, testcase')].map((e) => "
                                 "e.getAttribute('name') ?? 'BAD')"),
              AllOf(HasSubstr(names[0] + "," + names[1] + "," + names[2] + "," + names[3]),
                    EndsWith("8<i>.png"), testing::Not(HasSubstr("BAD"))));
}

}  // namespace
}  // namespace halotile::test
