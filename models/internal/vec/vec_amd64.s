//go:build !purego

#include "textflag.h"

// Strides and lengths count values, not bytes. No length is 0.

// OPERANDS loads those of add4x24 and add4x8. It stands first, or vet would check
// it against the function above it.
#define OPERANDS \
	MOVQ c+0(FP), DI; MOVQ a+8(FP), SI; MOVQ b+16(FP), BX; MOVQ rows+24(FP), AX; \
	MOVQ cStride+40(FP), R8; MOVQ down+48(FP), R11; MOVQ across+56(FP), DX; MOVQ bStride+64(FP), R14; \
	ROWS(R8, R9, R10); ROWS(R11, R12, R13); MOVQ n+32(FP), AX

#define ZERO4(a, b, c, d) VXORPS a, a, a; VXORPS b, b, b; VXORPS c, c, c; VXORPS d, d, d

// SUM4 stores the sums of four registers' lanes at DI. low is the lower half of a.
#define SUM4(a, b, c, d, low) \
	VHADDPS b, a, a; VHADDPS d, c, c; VHADDPS c, a, a; \
	VEXTRACTF128 $1, a, X15; VADDPS X15, low, low; VMOVUPS low, (DI)

// FMA3 adds Y15 times each of Y12, Y13 and Y14.
#define FMA3(a, b, c) VFMADD231PS Y12, Y15, a; VFMADD231PS Y13, Y15, b; VFMADD231PS Y14, Y15, c

TEXT ·dots3x4(SB), NOSPLIT, $0-56
	MOVQ c+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), BX
	MOVQ n+24(FP), CX
	MOVQ cStride+32(FP), R8
	MOVQ aStride+40(FP), R9
	MOVQ bStride+48(FP), R10
	LEAQ (R10)(R10*2), R11
	ZERO4(Y0, Y1, Y2, Y3)
	ZERO4(Y4, Y5, Y6, Y7)
	ZERO4(Y8, Y9, Y10, Y11)
	PCALIGN $32
loop:
	VMOVUPS (SI), Y12
	VMOVUPS (SI)(R9*4), Y13
	VMOVUPS (SI)(R9*8), Y14
	VMOVUPS (BX), Y15
	FMA3(Y0, Y4, Y8)
	VMOVUPS (BX)(R10*4), Y15
	FMA3(Y1, Y5, Y9)
	VMOVUPS (BX)(R10*8), Y15
	FMA3(Y2, Y6, Y10)
	VMOVUPS (BX)(R11*4), Y15
	FMA3(Y3, Y7, Y11)
	ADDQ $32, SI
	ADDQ $32, BX
	SUBQ $8, CX
	JNZ  loop
	SUM4(Y0, Y1, Y2, Y3, X0)
	LEAQ (DI)(R8*4), DI
	SUM4(Y4, Y5, Y6, Y7, X4)
	LEAQ (DI)(R8*4), DI
	SUM4(Y8, Y9, Y10, Y11, X8)
	VZEROUPPER
	RET

TEXT ·dots1x4(SB), NOSPLIT, $0-40
	MOVQ c+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), BX
	MOVQ n+24(FP), CX
	MOVQ bStride+32(FP), R10
	LEAQ (R10)(R10*2), R11
	ZERO4(Y0, Y1, Y2, Y3)
loop:
	VMOVUPS     (SI), Y12
	VFMADD231PS (BX), Y12, Y0
	VFMADD231PS (BX)(R10*4), Y12, Y1
	VFMADD231PS (BX)(R10*8), Y12, Y2
	VFMADD231PS (BX)(R11*4), Y12, Y3
	ADDQ        $32, SI
	ADDQ        $32, BX
	SUBQ        $8, CX
	JNZ         loop
	SUM4(Y0, Y1, Y2, Y3, X0)
	VZEROUPPER
	RET

// ROWS gives the offsets of rows 1, 2 and 3 from the stride in r1. Of fewer than
// four rows (AX) the last is repeated, and so is stored again with the same values.
#define ROWS(r1, r2, r3) \
	LEAQ (r1)(r1*1), r2; LEAQ (r1)(r2*1), r3; XORQ CX, CX; \
	CMPQ AX, $2; CMOVQLT CX, r1; CMOVQLE r1, r2; CMPQ AX, $4; CMOVQLT r2, r3

#define LOAD3(row, a, b, c) VMOVUPS (DI)(row*4), a; VMOVUPS 32(DI)(row*4), b; VMOVUPS 64(DI)(row*4), c
#define STORE3(row, a, b, c) VMOVUPS a, (DI)(row*4); VMOVUPS b, 32(DI)(row*4); VMOVUPS c, 64(DI)(row*4)

#define ADVANCE LEAQ (SI)(DX*4), SI; LEAQ (BX)(R14*4), BX; DECQ AX

TEXT ·add4x24(SB), NOSPLIT, $0-72
	OPERANDS
	LOAD3(CX, Y0, Y1, Y2)
	LOAD3(R8, Y3, Y4, Y5)
	LOAD3(R9, Y6, Y7, Y8)
	LOAD3(R10, Y9, Y10, Y11)
	PCALIGN $32
loop:
	VMOVUPS      (BX), Y12
	VMOVUPS      32(BX), Y13
	VMOVUPS      64(BX), Y14
	PREFETCHT0   160(BX)
	VBROADCASTSS (SI), Y15
	FMA3(Y0, Y1, Y2)
	VBROADCASTSS (SI)(R11*4), Y15
	FMA3(Y3, Y4, Y5)
	VBROADCASTSS (SI)(R12*4), Y15
	FMA3(Y6, Y7, Y8)
	VBROADCASTSS (SI)(R13*4), Y15
	FMA3(Y9, Y10, Y11)
	ADVANCE
	JNZ loop
	STORE3(CX, Y0, Y1, Y2)
	STORE3(R8, Y3, Y4, Y5)
	STORE3(R9, Y6, Y7, Y8)
	STORE3(R10, Y9, Y10, Y11)
	VZEROUPPER
	RET

#define FMA1(row, sum) VBROADCASTSS (SI)(row*4), Y15; VFMADD231PS Y12, Y15, sum

TEXT ·add4x8(SB), NOSPLIT, $0-72
	OPERANDS
	VMOVUPS (DI), Y0
	VMOVUPS (DI)(R8*4), Y1
	VMOVUPS (DI)(R9*4), Y2
	VMOVUPS (DI)(R10*4), Y3
loop:
	VMOVUPS (BX), Y12
	FMA1(CX, Y0)
	FMA1(R11, Y1)
	FMA1(R12, Y2)
	FMA1(R13, Y3)
	ADVANCE
	JNZ     loop
	VMOVUPS Y0, (DI)
	VMOVUPS Y1, (DI)(R8*4)
	VMOVUPS Y2, (DI)(R9*4)
	VMOVUPS Y3, (DI)(R10*4)
	VZEROUPPER
	RET

// The bounds of x, log2(e), ln(2), and the Taylor coefficients 1/6! to 1/1!.
DATA exp<>+0(SB)/4, $-80.0
DATA exp<>+4(SB)/4, $80.0
DATA exp<>+8(SB)/4, $1.4426950408889634
DATA exp<>+12(SB)/4, $0.6931471805599453
DATA exp<>+16(SB)/4, $0.001388888888888889
DATA exp<>+20(SB)/4, $0.008333333333333333
DATA exp<>+24(SB)/4, $0.041666666666666664
DATA exp<>+28(SB)/4, $0.16666666666666666
DATA exp<>+32(SB)/4, $0.5
DATA exp<>+36(SB)/4, $1.0
GLOBL exp<>(SB), RODATA|NOPTR, $40

#define CONSTANTS \
	VBROADCASTSS exp<>+0(SB), Y6; VBROADCASTSS exp<>+4(SB), Y7; \
	VBROADCASTSS exp<>+8(SB), Y8; VBROADCASTSS exp<>+12(SB), Y9; \
	VBROADCASTSS exp<>+16(SB), Y10; VBROADCASTSS exp<>+20(SB), Y11; \
	VBROADCASTSS exp<>+24(SB), Y12; VBROADCASTSS exp<>+28(SB), Y13; \
	VBROADCASTSS exp<>+32(SB), Y14; VBROADCASTSS exp<>+36(SB), Y15

// EXP sets Y2 to exp(Y0), as 2ⁿ exp(r) with n whole and |r| at most ln(2)/2.
#define EXP \
	VMAXPS Y6, Y0, Y0; VMINPS Y7, Y0, Y0; \
	VMULPS Y8, Y0, Y1; VROUNDPS $0, Y1, Y1; VFNMADD231PS Y9, Y1, Y0; \
	VMOVAPS Y10, Y2; VFMADD213PS Y11, Y0, Y2; VFMADD213PS Y12, Y0, Y2; VFMADD213PS Y13, Y0, Y2; \
	VFMADD213PS Y14, Y0, Y2; VFMADD213PS Y15, Y0, Y2; VFMADD213PS Y15, Y0, Y2; \
	VCVTPS2DQ Y1, Y1; VPSLLD $23, Y1, Y1; VPADDD Y1, Y2, Y2

// PUT stores Y2, and counts off its values.
#define PUT VMOVUPS Y2, (DI); ADDQ $32, DI; SUBQ $8, CX

TEXT ·expAVX(SB), NOSPLIT, $0-20
	MOVQ         x+0(FP), DI
	MOVQ         n+8(FP), CX
	LEAQ         shift+16(FP), AX
	VBROADCASTSS (AX), Y3
	CONSTANTS
loop:
	VMOVUPS (DI), Y0
	VSUBPS  Y3, Y0, Y0
	EXP
	PUT
	JNZ     loop
	VZEROUPPER
	RET

TEXT ·squashAVX(SB), NOSPLIT, $0-20
	MOVQ         x+0(FP), DI
	MOVQ         n+8(FP), CX
	LEAQ         height+16(FP), AX
	VBROADCASTSS (AX), Y3
	CONSTANTS
	VXORPS Y4, Y4, Y4
	VSUBPS Y3, Y4, Y4  // -height
	VSUBPS Y15, Y3, Y5 // height - 1
loop:
	VMULPS  (DI), Y4, Y0
	EXP
	VADDPS  Y15, Y2, Y2
	VDIVPS  Y2, Y3, Y2
	VSUBPS  Y5, Y2, Y2
	PUT
	JNZ     loop
	VZEROUPPER
	RET

TEXT ·stepAVX(SB), NOSPLIT, $0-40
	MOVQ         s+0(FP), AX
	MOVQ         weights+8(FP), DI
	MOVQ         gradient+16(FP), SI
	MOVQ         squares+24(FP), BX
	MOVQ         n+32(FP), CX
	VBROADCASTSS 0(AX), Y8   // Scale
	VBROADCASTSS 4(AX), Y9   // Forget
	VBROADCASTSS 8(AX), Y10  // Rate
	VBROADCASTSS 12(AX), Y11 // Keep
	VBROADCASTSS 16(AX), Y12 // Epsilon
	VXORPS       Y13, Y13, Y13
	XORQ         AX, AX
loop:
	VMULPS       (SI)(AX*4), Y8, Y0
	VMOVUPS      Y13, (SI)(AX*4)
	VMOVUPS      (BX)(AX*4), Y1
	VMULPS       Y0, Y0, Y2
	VSUBPS       Y1, Y2, Y2
	VFMADD231PS  Y9, Y2, Y1
	VMOVUPS      Y1, (BX)(AX*4)
	VSQRTPS      Y1, Y1
	VADDPS       Y12, Y1, Y1
	VDIVPS       Y1, Y0, Y0
	VMULPS       (DI)(AX*4), Y11, Y2
	VFNMADD231PS Y10, Y0, Y2
	VMOVUPS      Y2, (DI)(AX*4)
	ADDQ         $8, AX
	CMPQ         AX, CX
	JLT          loop
	VZEROUPPER
	RET
