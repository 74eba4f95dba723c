; The extern fns of the tests.
define i32 @triple(i32 %x) {
  %y = mul i32 %x, 3
  ret i32 %y
}

define void @bump(ptr %counter, i8 signext %by) {
  %old = load i32, ptr %counter
  %wide = sext i8 %by to i32
  %new = add i32 %old, %wide
  store i32 %new, ptr %counter
  ret void
}
