#pragma once

#include "fit/portrait.hpp"
#include "fit/sheet.hpp"

/// The sheets of a head, each list front to back. They refer to their arguments.
namespace embodiedhead::fit {

/// Face, hair and shoulders: one relief, cut open along the eyes and the mouth.
std::vector<Sheet> skin_sheets(const Portrait& portrait, const Face& rest);
/// Has `rest` blink by stretching the barest skin above each eye, so that no lash or crease smears.
void find_lid_skin(const Portrait& portrait, Face& rest);
/// An iris that slides over a fixed white, for each eye.
std::vector<Sheet> eye_sheets(const Portrait& portrait);
/// The upper lip's shadow, teeth, tongue and throat.
std::vector<Sheet> mouth_sheets(const Portrait& portrait, const Face& rest);

/// How far the skin stands out from the plane of the ears.
float relief(const Face& face, const Vector2f& point);

}  // namespace embodiedhead::fit
