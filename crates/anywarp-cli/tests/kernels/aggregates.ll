; Structs and vectors as values, with pointers, booleans and odd widths in them.
;
; run: --kernel swap --grid 1 --block 2 -- int32:[1,2,3,4,5,6] zeros:int32:4
; expect: out = 2 103 5 4
;
; run: --kernel packed --grid 1 --block 1 -- uint8:[165,1,2,255,9]
; expect: bytes = 90 2 2 255 9

@slots = addrspace(3) global [2 x i32] undef

declare i32 @anywarp.thread.id.x()

define void @swap(ptr %in, ptr %out) "anywarp-kernel" {
entry:
  %i = call i32 @anywarp.thread.id.x()
  %from = getelementptr { i32, [2 x i32] }, ptr %in, i32 %i
  %row = load volatile { i32, [2 x i32] }, ptr %from
  %cells = extractvalue { i32, [2 x i32] } %row, 1
  %slot = getelementptr i32, ptr addrspace(3) @slots, i32 %i
  store i32 103, ptr addrspace(3) %slot
  %own = addrspacecast ptr addrspace(3) %slot to ptr
  %start = insertvalue { [2 x i32], ptr } poison, [2 x i32] %cells, 0
  %first = insertvalue { [2 x i32], ptr } %start, ptr %own, 1
  br label %loop

loop:
  %view = phi { [2 x i32], ptr } [ %first, %entry ], [ %next, %loop ]
  %pass = phi i32 [ 0, %entry ], [ %later, %loop ]
  %next = insertvalue { [2 x i32], ptr } %view, ptr %from, 1
  %later = add i32 %pass, 1
  %again = icmp ult i32 %pass, %i
  br i1 %again, label %loop, label %done

done:
  %cell = extractvalue { [2 x i32], ptr } %view, 0, 0
  %pointer = extractvalue { [2 x i32], ptr } %view, 1
  %pointee = load i32, ptr %pointer
  %half = insertvalue [2 x i32] poison, i32 %cell, 0
  %result = insertvalue [2 x i32] %half, i32 %pointee, 1
  %to = getelementptr [2 x i32], ptr %out, i32 %i
  store [2 x i32] %result, ptr %to
  ret void
}

define void @packed(ptr %bytes) "anywarp-kernel" {
  %flags = load <8 x i1>, ptr %bytes
  %flipped = xor <8 x i1> %flags, splat (i1 true)
  store <8 x i1> %flipped, ptr %bytes
  %rest = getelementptr i8, ptr %bytes, i32 1
  %number = load i24, ptr %rest, align 1
  %more = add i24 %number, 1
  store i24 %more, ptr %rest, align 1
  ret void
}
