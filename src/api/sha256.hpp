#pragma once

#include <openssl/evp.h>

#include <array>
#include <format>
#include <memory>
#include <string>
#include <string_view>

namespace embodiedhead {

class Sha256 {
 public:
  Sha256() { EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr); }

  Sha256& add(std::string_view bytes) {
    EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
    return *this;
  }

  /// Ends the hash.
  std::string hex() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr);
    std::string text;
    for (const unsigned char byte : digest) text += std::format("{:02x}", byte);
    return text;
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace embodiedhead
