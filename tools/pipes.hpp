#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/backlog.hpp"
#include "base/files.hpp"

namespace embodiedhead::tools {

/// A file, a pipe or "-", read without ever blocking. With an empty name it is closed at once.
class Inlet {
 public:
  /// It stops reading while it holds `most` bytes.
  Inlet(std::filesystem::path path, std::size_t most);
  Inlet(const Inlet&) = delete;
  Inlet& operator=(const Inlet&) = delete;
  ~Inlet();

  /// Takes in whatever has arrived.
  void read();
  /// Removes up to `most` whole 16-bit samples.
  std::vector<std::int16_t> take_samples(std::size_t most);
  std::optional<std::string> take_line();

  [[nodiscard]] bool closed() const { return descriptor_ < 0; }
  [[nodiscard]] bool full() const { return bytes_.size() - taken_ >= most_; }
  [[nodiscard]] bool has_samples() const { return bytes_.size() - taken_ >= 2; }

  /// Sleeps until `deadline`, a signal, or news on one of `inlets`.
  static void wait(std::span<const Inlet* const> inlets,
                   std::chrono::steady_clock::time_point deadline);

 private:
  std::filesystem::path path_;
  std::size_t most_;
  int descriptor_ = -1;
  std::string bytes_;
  std::size_t taken_ = 0;
};

/// A file, a pipe or "-", written on its own thread, so that a reader who opens or drains several
/// pipes in turn does not deadlock with us. With an empty name it discards.
class Outlet {
 public:
  /// What becomes of an ordinary file that is already there.
  enum class Earlier : std::uint8_t { emptied, kept_until_finished };

  Outlet(std::filesystem::path path, std::size_t most_writes, Earlier earlier = Earlier::emptied);

  void write(std::string bytes);
  void finish();

 private:
  void open();
  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::optional<PendingFile> pending_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  Backlog backlog_;
};

}  // namespace embodiedhead::tools
