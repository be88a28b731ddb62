#include "textflag.h"

// func prefetch(places *probes, lanes []uint8, beyond uint)
TEXT ·prefetch(SB), NOSPLIT, $0-40
	MOVQ places+0(FP), SI
	MOVQ lanes_base+8(FP), DI
	MOVQ lanes_len+16(FP), CX
	MOVQ beyond+32(FP), DX
	ADDQ CX, DI
	NEGQ CX
	JEQ  done

next:
	MOVBLZX    (DI)(CX*1), AX
	ADDL       AX, AX
	MOVQ       (SI)(AX*8), AX // a probe has 16 bytes
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(DX*1)
	INCQ       CX
	JNE        next

done:
	RET
