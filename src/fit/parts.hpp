#pragma once

#include "fit/portrait.hpp"
#include "fit/sheet.hpp"

/// The sheets of a head, each list front to back. They refer to their arguments.
namespace embodiedhead::fit {

/// Face, hair and shoulders: one relief, cut open along the eyes and the mouth.
std::vector<Sheet> skin_sheets(const Portrait& portrait, const Face& rest);
/// Eyelids, which a photo of open eyes does not show. They wait behind the brows, and in a blink
/// come down over the stretched lashes.
std::vector<Sheet> lid_sheets(const Portrait& portrait, const Face& rest);
/// An iris that slides over a fixed white, for each eye.
std::vector<Sheet> eye_sheets(const Portrait& portrait);
/// The upper lip's shadow, teeth, tongue and throat.
std::vector<Sheet> mouth_sheets(const Portrait& portrait, const Face& rest);

/// How far the skin stands out from the plane of the ears.
float relief(const Face& face, const Vector2f& point);

}  // namespace embodiedhead::fit
