! The file functions of Intel's portability module. Most of its others are among GCC's intrinsics.
module ifport
  use iso_c_binding
  private
  public makedirqq, deldirqq, changedirqq, delfilesqq, systemqq
  interface
    integer(c_int) function set_variable(name, text, replace) bind(c, name="setenv")
      import
      character(c_char) name(*), text(*)
      integer(c_int), value :: replace
    end function
  end interface
contains
  integer function shell(command, path)
    character(*) command, path
    shell = set_variable("IFPORT_PATH" // c_null_char, trim(path) // c_null_char, 1)
    shell = system(command)
    shell = shell / 256
  end function
  logical function makedirqq(path)
    character(*) path
    makedirqq = shell('mkdir -- "$IFPORT_PATH" 2>/dev/null', path) == 0
  end function
  logical function deldirqq(path)
    character(*) path
    deldirqq = shell('rmdir -- "$IFPORT_PATH" 2>/dev/null', path) == 0
  end function
  logical function changedirqq(path)
    character(*) path
    changedirqq = chdir(path) == 0
  end function
  integer function delfilesqq(pattern)  ! it counts up to 255
    character(*) pattern
    delfilesqq = shell('IFS=; n=$(rm -fv -- $IFPORT_PATH 2>/dev/null | wc -l); exit $((n > 255 ? 255 : n))', pattern)
  end function
  logical function systemqq(command)
    character(*) command
    systemqq = system(command) == 0
  end function
end module
