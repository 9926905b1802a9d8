#include "fit/photo_avatar.hpp"

#include "fit/bust.hpp"

namespace embodiedhead::fit {

Likeness avatar_from_photo(const std::filesystem::path& photo) {
  Bust bust = make_bust(read_portrait(photo));
  return {std::make_shared<head::Avatar>(std::move(bust.avatar)), bust.decibels};
}

}  // namespace embodiedhead::fit
