#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace embodiedhead {

/// Lends out objects that come back, buffers and all, when their last owner lets go.
template <typename T>
class Pool {
 public:
  std::shared_ptr<T> take() {
    std::unique_ptr<T> item;
    if (const std::scoped_lock lock(shelf_->mutex); !shelf_->items.empty()) {
      item = std::move(shelf_->items.back());
      shelf_->items.pop_back();
    }
    if (!item) item = std::make_unique<T>();
    return {item.release(), [shelf = shelf_](T* returned) {
              std::unique_ptr<T> owned(returned);
              const std::scoped_lock lock(shelf->mutex);
              if (shelf->items.size() < kMostSpare) shelf->items.push_back(std::move(owned));
            }};
  }

 private:
  static constexpr std::size_t kMostSpare = 16;

  struct Shelf {
    std::mutex mutex;
    std::vector<std::unique_ptr<T>> items;
  };
  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace embodiedhead
