// <windows.h> defines `far` as nothing, a relic of 16-bit pointers, which would erase our name for
// the false accept rate. Its own headers say FAR, which stays empty. There is no include guard,
// since <windows.h> may come between two of our headers.
#ifdef far
#undef far
#ifdef FAR
#undef FAR
#define FAR
#endif
#endif
