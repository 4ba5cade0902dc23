#include "recorder/process/tuning_variables.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace rmacheck::recorder {
namespace {

constexpr std::string_view kTuningPrefixes[] = {"OMPI_MCA_", "MPIR_CVAR_", "MPICH_", "I_MPI_",
                                                "MV2_",      "MVP_",       "ROMIO_", "UCX_",
                                                "UCC_",      "FI_",        "PSM2_",  "PSM3_"};

constexpr std::string_view kLauncherPrefixes[] = {"OMPI_MCA_orte_",
                                                  "OMPI_MCA_ess",
                                                  "OMPI_MCA_pmix",
                                                  "OMPI_MCA_plm",
                                                  "OMPI_MCA_prte_",
                                                  "OMPI_MCA_initial_wdir",
                                                  "OMPI_MCA_num_procs",
                                                  "OMPI_MCA_cpu_type",
                                                  "OMPI_MCA_shmem_RUNTIME_QUERY_hint",
                                                  "MPIR_CVAR_CH3_INTERFACE_HOSTNAME",
                                                  "MPICH_INTERFACE_HOSTNAME",
                                                  "I_MPI_HYDRA_",
                                                  "I_MPI_INFO_"};

constexpr std::string_view kPrivateWords[] = {"key",  "token", "secret", "passw", "credential",
                                              "auth", "_uri",  "_url",   "uuid",  "jobid"};

bool IsTuningVariable(std::string_view name, std::string_view value) {
  const auto begins_name = [&](std::string_view prefix) { return name.starts_with(prefix); };
  std::string lower_name(name);
  for (char& letter : lower_name) letter = std::tolower(static_cast<unsigned char>(letter));
  const auto in_name = [&](std::string_view word) {
    return lower_name.find(word) != std::string::npos;
  };
  return std::ranges::any_of(kTuningPrefixes, begins_name) &&
         std::ranges::none_of(kLauncherPrefixes, begins_name) &&
         std::ranges::none_of(kPrivateWords, in_name) &&
         value.find("://") == std::string_view::npos;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> TuningVariables(const char* const* environment) {
  std::vector<std::pair<std::string, std::string>> variables;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const std::string_view setting = *environment;
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view name = setting.substr(0, equals);
    const std::string_view value = setting.substr(equals + 1);
    if (IsTuningVariable(name, value)) variables.emplace_back(name, value);
  }
  std::ranges::sort(variables);
  return variables;
}

}  // namespace rmacheck::recorder
