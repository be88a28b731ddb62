#include "textflag.h"

// func prefetch(places *probes, lanes []uint8, beyond uint)
TEXT ·prefetch(SB), NOSPLIT, $0-40
	MOVD places+0(FP), R0
	MOVD lanes_base+8(FP), R1
	MOVD lanes_len+16(FP), R2
	MOVD beyond+32(FP), R4
	CBZ  R2, done

next:
	MOVBU.P 1(R1), R3
	ADD     R3<<4, R0, R3 // a probe has 16 bytes
	MOVD    (R3), R3
	PRFM    (R3), PLDL1KEEP
	ADD     R4, R3
	PRFM    (R3), PLDL1KEEP
	SUB     $1, R2
	CBNZ    R2, next

done:
	RET
