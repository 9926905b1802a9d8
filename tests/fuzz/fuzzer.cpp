// libFuzzer's entry. scripts/fuzz runs it, and names the target and a scratch folder.

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t most);

// A random byte nearly always breaks a header's syntax, so half of the changes swap one number for
// an awkward one, and mend the header's length.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t most, unsigned seed) {
  static const std::vector<std::string> awkward{
      "0",     "1",    "2",    "3",     "4",  "6",  "-1",         "0.5",
      "1e-40", "3e38", "1e99", "null",  "[]", "{}", "2147483648", "9223372036854775807",
      "true",  "256",  "9999", "\"a\"", "9",  "12", "4294967295", "-9223372036854775808"};
  constexpr auto kDigits = "-.0123456789";
  embodiedhead::Random random{seed};
  std::string text(reinterpret_cast<char*>(bytes), size);
  const std::size_t digit = text.find_first_of(kDigits, random.below(size + 1));
  if (random.chance(0.5) || digit == std::string::npos) return LLVMFuzzerMutate(bytes, size, most);
  const std::size_t first = text.find_last_not_of(kDigits, digit) + 1;
  text.replace(first, text.find_first_not_of(kDigits, digit) - first, random.pick(awkward));
  if (text.size() > most) return LLVMFuzzerMutate(bytes, size, most);

  // The header follows its length in glTF and in safetensors.
  const bool gltf = text.starts_with("glTF");
  if (const std::size_t header = gltf ? 20 : 8; first > header && text[header] == '{') {
    std::uint32_t length = 0;
    std::memcpy(&length, &text[header - 8], sizeof length);
    if (first < header + length) length += text.size() - size;
    std::memcpy(&text[header - 8], &length, sizeof length);
  }
  return text.copy(reinterpret_cast<char*>(bytes), most);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const char* target = std::getenv("FUZZ_TARGET");
  const char* scratch = std::getenv("FUZZ_SCRATCH");
  if (target == nullptr || scratch == nullptr) std::abort();
  embodiedhead::fuzz::run_target(target, {reinterpret_cast<const char*>(bytes), size}, scratch);
  return 0;
}
