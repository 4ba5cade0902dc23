// MPI-IO in all its forms.
#include <unistd.h>

#include "program.h"

static int data[8];

static void own_pointer(MPI_File file) {
  MPI_Request request;
  //= *: file_write file=$file offset=0 addr=&data count=3 type=int
  MPI_File_write(file, data, 3, MPI_INT, IGNORE);
  //= *: file_iwrite offset=3 request=?
  MPI_File_iwrite(file, data, 2, MPI_INT, &request);
  MPI_Wait(&request, IGNORE);
  //= *: file_write_all_begin offset=5
  MPI_File_write_all_begin(file, data, 2, MPI_INT);
  //= *: file_write_all_end file=$file
  MPI_File_write_all_end(file, data, IGNORE);
  //= *: file_seek offset=2 !from_current
  MPI_File_seek(file, 2, MPI_SEEK_SET);
  //= *: file_read_all offset=2 addr=&data
  MPI_File_read_all(file, data, 2, MPI_INT, IGNORE);
  //= *: file_seek offset=-1 from_current
  MPI_File_seek(file, -1, MPI_SEEK_CUR);
  //= *: file_read offset=3
  MPI_File_read(file, data, 1, MPI_INT, IGNORE);
}

static void explicit_offsets(MPI_File file) {
  MPI_Request request;
  //= *: file_write_at offset=9
  MPI_File_write_at(file, 9, data, 1, MPI_INT, IGNORE);
  //= *: file_iwrite_at offset=10
  MPI_File_iwrite_at(file, 10, data, 1, MPI_INT, &request);
  MPI_Wait(&request, IGNORE);
  //= *: file_read_at_all_begin offset=1 count=4
  MPI_File_read_at_all_begin(file, 1, data, 4, MPI_INT);
  //= *: file_read_at_all_end
  MPI_File_read_at_all_end(file, data, IGNORE);
}

static void shared_pointer(MPI_File file) {
  //= *: file_set_view disp=0 etype=int !filetype
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", NO_INFO);
  //= *: file_write_ordered count=2 !offset
  MPI_File_write_ordered(file, data, 2, MPI_INT, IGNORE);
  //= *: file_seek_shared offset=-4 from_end
  MPI_File_seek_shared(file, -4, MPI_SEEK_END);
  //= *: file_read_shared !offset
  MPI_File_read_shared(file, data, 1, MPI_INT, IGNORE);
}

int main(void) {
  start();
  NAME(data);
  MPI_File file;
  MPI_Datatype tile, etype, filetype;
  MPI_Offset size;
  char representation[MPI_MAX_DATAREP_STRING];
  if (rank == 0) REQUIRE(symlink(".", "link") == 0);
  MPI_Barrier(WORLD);
  //= *: file_open new=$file comm=world path=$path create !read_only !size
  MPI_File_open(WORLD, "link/data", MPI_MODE_CREATE | MPI_MODE_RDWR, NO_INFO, &file);
  //= *: type_create_resized new=$tile
  MPI_Type_create_resized(MPI_INT, 0, 8, &tile);
  MPI_Type_commit(&tile);
  //= 1: file_set_view file=$file disp=4 etype=int filetype=$tile
  MPI_File_set_view(file, 4 * rank, MPI_INT, tile, "native", NO_INFO);
  //= *: type_dup new=$view old=$tile
  //= *: type_commit type=$view
  MPI_File_get_view(file, &size, &etype, &filetype, representation);
  //= *: type_free type=$view
  MPI_Type_free(&filetype);
  MPI_Type_free(&tile);
  own_pointer(file);
  explicit_offsets(file);
  shared_pointer(file);
  //= *: file_set_atomicity atomic
  MPI_File_set_atomicity(file, 1);
  //= *: file_sync
  MPI_File_sync(file);
  //= *: file_preallocate size=200
  MPI_File_preallocate(file, 200);
  //= *: file_set_size size=100
  MPI_File_set_size(file, 100);
  //= *: file_get_size
  MPI_File_get_size(file, &size);
  //= *: file_close file=$file
  MPI_File_close(&file);

  MPI_Barrier(WORLD);
  //= *: file_open path=$path size=100 read_only append
  MPI_File_open(WORLD, "data", MPI_MODE_RDONLY | MPI_MODE_APPEND, NO_INFO, &file);
  //= *: file_set_view datarep=external32
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", NO_INFO);
  //= *: file_set_view datarep=external32
  //= *: unmodelled
  MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", NO_INFO);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);
  //= 0: file_delete path=$path
  if (rank == 0) MPI_File_delete("./data", NO_INFO);
  MPI_Finalize();
  return 0;
}
