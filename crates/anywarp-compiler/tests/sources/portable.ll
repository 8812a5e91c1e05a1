@count = global i32 -3
@other_name = alias i32, ptr @count

define fastcc i32 @add(i32 %x) optnone noinline {
  %old = atomicrmw add ptr @other_name, i32 %x seq_cst
  ret i32 %old
}

; A kernel may be called, and nothing can throw.
;! run: outer
define void @inner(ptr %done) "anywarp-kernel" personality ptr null {
  %old = invoke fastcc i32 @add(i32 4) to label %next unwind label %pad
next:
  %new = load i32, ptr @count
  store i32 %new, ptr %done
  ret void
pad:
  landingpad {ptr, i32} cleanup
  unreachable
}

define void @outer(ptr %done) "anywarp-kernel" {
  musttail call void @inner(ptr %done)
  ret void
}

;! trap: traps
define void @traps(ptr %done) "anywarp-kernel" {
  call void @llvm.trap()
  unreachable
}

;! has: call float @anywarp.math.pow.f32
;! has: call double @anywarp.math.pown.f64
;! lacks: @llvm.pow
define void @math(ptr %out, <2 x half> %v, double %x) "anywarp-kernel" {
  %powers = call <2 x half> @llvm.pow.v2f16(<2 x half> %v, <2 x half> %v)
  %cube = call double @llvm.powi.f64.i16(double %x, i16 3)
  store volatile <2 x half> %powers, ptr %out
  store double %cube, ptr %out
  ret void
}
