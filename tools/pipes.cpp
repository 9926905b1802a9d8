#include "pipes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/fail.hpp"

namespace embodiedhead::tools {

Inlet::Inlet(std::filesystem::path path, std::size_t most) : path_(std::move(path)), most_(most) {
  if (path_.empty()) return;
  if (std::filesystem::is_directory(path_)) bad_file(path_, "is a folder, not a file");
  descriptor_ = path_ == "-" ? dup(STDIN_FILENO) : ::open(path_.c_str(), O_RDONLY | O_NONBLOCK);
  if (closed()) bad_file(path_, "{}", last_error());
}

Inlet::~Inlet() {
  if (!closed()) close(descriptor_);
}

void Inlet::read() {
  if (taken_ > bytes_.size() / 2) bytes_.erase(0, std::exchange(taken_, 0));
  std::array<char, 65536> block;
  // A named pipe reads as empty before its writer comes, but does not poll as ready.
  for (pollfd wanted{descriptor_, POLLIN, 0}; !closed() && !full() && poll(&wanted, 1, 0) > 0;) {
    const auto count = ::read(descriptor_, block.data(), block.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count < 0) bad_file(path_, "{}", last_error());
    if (count == 0) close(std::exchange(descriptor_, -1));
    bytes_.append(block.data(), count);
  }
}

std::vector<std::int16_t> Inlet::take_samples(std::size_t most) {
  std::vector<std::int16_t> samples(std::min(most, (bytes_.size() - taken_) / 2));
  taken_ += bytes_.copy(reinterpret_cast<char*>(samples.data()), 2 * samples.size(), taken_);
  return samples;
}

std::optional<std::string> Inlet::take_line() {
  const auto newline = bytes_.find('\n', taken_);
  if (newline == std::string::npos && full())
    bad_file(path_, "a line is longer than {} bytes", most_);
  if (newline == std::string::npos && (!closed() || taken_ == bytes_.size())) return {};
  const auto first = std::exchange(taken_, std::min(newline, bytes_.size() - 1) + 1);
  return bytes_.substr(first, taken_ - first);
}

void Inlet::wait(std::span<const Inlet* const> inlets,
                 std::chrono::steady_clock::time_point deadline) {
  std::vector<pollfd> wanted;
  for (const Inlet* inlet : inlets) {
    if (!inlet->closed() && !inlet->full()) wanted.push_back({inlet->descriptor_, POLLIN, 0});
  }
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  poll(wanted.data(), wanted.size(), std::max(0, static_cast<int>(left.count())));
}

Outlet::Outlet(std::filesystem::path path, std::size_t most_writes, Earlier earlier)
    : path_(std::move(path)), backlog_(most_writes) {
  if (path_.empty()) return;
  if (earlier == Earlier::kept_until_finished && path_ != "-" &&
      std::filesystem::is_regular_file(path_)) {
    pending_.emplace(path_);
  }
  backlog_.add([this] { open(); });
  // Opening a named pipe waits for its reader. Anything else can fail now.
  if (!std::filesystem::is_fifo(path_)) backlog_.wait();
}

void Outlet::check(bool succeeded) const {
  if (!succeeded) cannot_write(path_, last_error());
}

void Outlet::open() {
  const std::filesystem::path& name = pending_ ? pending_->temporary() : path_;
  file_.reset(path_ == "-" ? fdopen(dup(STDOUT_FILENO), "wb") : std::fopen(name.c_str(), "wb"));
  check(file_ != nullptr);
}

void Outlet::write(std::string bytes) {
  if (path_.empty()) return;
  backlog_.add([this, all = std::move(bytes)] {
    check(std::fwrite(all.data(), 1, all.size(), file_.get()) == all.size() &&
          std::fflush(file_.get()) == 0);
  });
}

void Outlet::finish() {
  backlog_.wait();
  file_.reset();
  if (pending_) pending_->commit();
}

}  // namespace embodiedhead::tools
