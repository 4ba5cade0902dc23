#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace rmacheck {

// A test that runs in a new, empty folder.
class ScratchTest : public testing::Test {
 protected:
  ScratchTest() {
    std::string name = testing::TempDir() + "launcher-XXXXXX";
    folder_ = std::filesystem::canonical(mkdtemp(name.data()));
    std::filesystem::current_path(folder_);
  }
  ~ScratchTest() override {
    std::filesystem::current_path(earlier_);
    std::filesystem::remove_all(folder_);
  }

  static void Write(const std::filesystem::path& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    std::ofstream(path) << text;
  }

  static std::string Read(const std::filesystem::path& path) {
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    return text;
  }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path earlier_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

}  // namespace rmacheck
