#pragma once

#include <embodiedhead/engine.hpp>
#include <embodiedhead/error.hpp>
#include <embodiedhead/limits.hpp>
#include <embodiedhead/player.hpp>
