/* Stands in for a libcuda.so.1 that is older than the CUDA runtime. With OLDER it also lacks a call that we use. */
#define EXPORT __attribute__((visibility("default")))
#define UNSUPPORTED(name) \
  EXPORT int name(void) { return 801; }

EXPORT int cuDriverGetVersion(int* version) {
  *version = 11000;
  return 0;
}

UNSUPPORTED(cuDeviceGet)
UNSUPPORTED(cuDevicePrimaryCtxRetain)
UNSUPPORTED(cuCtxPushCurrent_v2)
UNSUPPORTED(cuCtxPopCurrent_v2)
UNSUPPORTED(cuThreadExchangeStreamCaptureMode)
#ifndef OLDER
UNSUPPORTED(cuCtxGetId)
#endif
