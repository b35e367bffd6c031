/* See cuda.h. */
#pragma once

typedef int CUGLDeviceList;
