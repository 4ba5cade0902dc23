#include "launch/process_tree.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace rmacheck {
namespace {

std::map<pid_t, std::vector<pid_t>> ChildrenByParent() {
  std::map<pid_t, std::vector<pid_t>> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const auto process =
        static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    if (process <= 0) continue;
    // "PID (NAME) STATE PARENT ...", where the name may hold brackets and line breaks.
    std::ifstream file(entry->path() / "stat");
    std::string status;
    std::getline(file, status, '\0');
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent) children[parent].push_back(process);
  }
  return children;
}

}  // namespace

std::vector<pid_t> ChildrenOf(pid_t parent) { return ChildrenByParent()[parent]; }

std::vector<pid_t> DescendantsOf(pid_t ancestor) {
  std::map<pid_t, std::vector<pid_t>> children = ChildrenByParent();
  std::vector<pid_t> descendants = children[ancestor];
  children.erase(ancestor);
  for (std::size_t i = 0; i < descendants.size(); ++i) {
    if (auto family = children.extract(descendants[i])) {
      descendants.insert(descendants.end(), family.mapped().begin(), family.mapped().end());
    }
  }
  return descendants;
}

}  // namespace rmacheck
