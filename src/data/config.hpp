#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace embodiedhead::data {

/// A folder of recordings. Its namesake among the prepared folders holds, for each recording,
/// NAME.lab from the phone aligner, NAME.csv from `track`, or both.
struct CorpusConfig {
  std::string folder;
  /// "tracked": all of NAME.csv, as it is. "phones": lips from NAME.lab, and the rest synthesised.
  /// "tracked-lips": as "phones", with the lips' opening mostly from NAME.csv.
  std::string targets = "tracked";
  int passes = 1;                     ///< Differently augmented copies.
  int repeats = 1;                    ///< How often an epoch uses each copy. At 0, none.
  std::vector<std::string> held_out;  ///< Names that start with one of these are for validation.
  /// Loud noise, telephones, and sounds that are not speech, in the held-out recordings too.
  bool rough = false;
};
EMBODIEDHEAD_SETTINGS(CorpusConfig, folder, targets, passes, repeats, held_out, rough)

struct WindowShare {
  std::int64_t frames = 100;
  float share = 1;  ///< Of all the frames.
};
EMBODIEDHEAD_SETTINGS(WindowShare, frames, share)

/// The lengths that a conversation cuts, about as often as it does.
inline constexpr std::array<WindowShare, 6> kServedWindows{
    {{3, 0.01F}, {5, 0.11F}, {12, 0.1F}, {25, 0.16F}, {50, 0.2F}, {100, 0.42F}}};

/// Where synthesised head, eye and brow motion comes from.
struct GestureConfig {
  std::string talkers;    ///< A prepared folder of tracked people talking.
  std::string listeners;  ///< A folder of Rocketbox clips as CSV.
  std::string meetings;   ///< A prepared table of AMI events.
};
EMBODIEDHEAD_SETTINGS(GestureConfig, talkers, listeners, meetings)

/// A folder in DualTalk's form, which is read and encoded as training goes.
struct ConversationsConfig {
  std::string folder;
  double held_out_share = 0.02;  ///< Of the source videos, for validation.
  std::int64_t hop = 50;         ///< Windows start at multiples of this many frames.
};
EMBODIEDHEAD_SETTINGS(ConversationsConfig, folder, held_out_share, hop)

/// It has either corpora or conversations.
struct DataConfig {
  std::vector<CorpusConfig> corpora;
  ConversationsConfig conversations;
  std::vector<WindowShare> windows;  ///< With none, those of a checkpoint, or `kServedWindows`.
  bool augment = true;
  GestureConfig gestures;
};
EMBODIEDHEAD_SETTINGS(DataConfig, corpora, conversations, windows, augment, gestures)

struct Folders {
  std::filesystem::path data;      ///< Recordings. Only read.
  std::filesystem::path prepared;  ///< Phone times and tracked motion. Only read.
  std::filesystem::path cache;     ///< Encoder features.
};

}  // namespace embodiedhead::data
