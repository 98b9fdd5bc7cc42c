# The Julia half of the bridge; values.py describes the format.
module Toolmaker

# Compiling the bridge would take longer than running it. The authors' code is compiled as usual.
Base.Experimental.@compiler_options compile=min optimize=0 infer=false

const KINDS = ["bool" => Bool, "int8" => Int8, "int16" => Int16, "int32" => Int32, "int64" => Int64, "uint8" => UInt8,
    "uint16" => UInt16, "uint32" => UInt32, "uint64" => UInt64, "float16" => Float16, "float32" => Float32,
    "float64" => Float64, "complex64" => ComplexF32, "complex128" => ComplexF64]
const REQUESTS, ANSWERS, ROOT, FILE, PACKAGE, NAME = splice!(ARGS, 1:6)

read_count(io) = Int(read(io, Int32))
function read_text(io, size = read_count(io))
    size < 0 ? missing : String(read(io, size))
end

# The items in an array of the narrowest type that holds them all, as a literal would have.
function narrowed(items)
    kind = isempty(items) ? Any : Union{}
    for item in items
        kind = Base.promote_typejoin(kind, typeof(item))
    end
    convert(Array{kind}, items)
end

const SPARSE = Base.PkgId(Base.UUID("2f01184e-e22b-5df5-ae63-d93ebab69eaf"), "SparseArrays")
sparse_matrix(library, parts) = library.sparse(parts...)

function read_node(io)
    kind, shape = read_text(io), Int[]
    for _ in 1:read_count(io)
        push!(shape, read_count(io))
    end
    x = Any[]
    if kind == "text"
        for size in read!(io, Vector{Int32}(undef, prod(shape)))
            push!(x, read_text(io, Int(size)))
        end
    elseif kind == "list"
        for _ in 1:prod(shape)
            push!(x, read_node(io))
        end
    elseif kind != "null"
        for (name, type) in KINDS
            name == kind && (x = read!(io, Vector{type}(undef, prod(shape))))
        end
    end
    for _ in 1:read_count(io)
        name, value = read_text(io), read_node(io)
        name == "missing" && (x = ifelse.(vec(value), missing, x); continue)
        name == "class" && value[1] == "integer" && (x = parse.(BigInt, x); continue)
        name == "class" && value[1] == "sparse" && return Base.invokelatest(sparse_matrix, Base.require(SPARSE), x)
        name == "class" && return Tuple(x)
        name == "names" && return NamedTuple{Tuple(Symbol.(value))}(Tuple(x))
        return Dict{eltype(value),eltype(narrowed(x))}(zip(value, x))
    end
    kind == "null" && return nothing
    x isa Vector{Any} && (x = narrowed(x))
    isempty(shape) ? x[1] : length(shape) == 1 ? x : reshape(x, shape...)
end

function write_head(io, kind, shape)
    write(io, Int32(sizeof(kind)), kind, Int32(length(shape)))
    for size in shape
        write(io, Int32(size))
    end
end

function write_list(io, items, shape, where, attributes...)
    write_head(io, "list", shape)
    for (i, item) in enumerate(items)
        write_node(io, item, where isa String ? string(where, "[", i, "]") : where[i])
    end
    write(io, Int32(length(attributes)))
    for (name, value) in attributes
        write(io, Int32(sizeof(name)), name)
        name == "keys" ? write_list(io, value, length(value), "a key") : write_texts(io, value, length(value))
    end
end

function write_texts(io, texts, shape, class = "")
    write_head(io, "text", shape)
    for text in texts
        write(io, Int32(sizeof(text)))
    end
    for text in texts
        write(io, text)
    end
    write(io, Int32(class != ""))
    class == "" || (write(io, Int32(5), "class"); write_texts(io, [class], 1))
end

function write_node(io, @nospecialize(x), where)
    if x === nothing || x === missing
        write_head(io, "null", ())
        return write(io, Int32(0))
    end
    x isa AbstractIrrational && (x = Float64(x))
    x isa Complex && !(x isa Complex{<:AbstractFloat}) && (x = ComplexF64(x))
    for (name, type) in KINDS
        if x isa type || x isa AbstractArray{type}
            write_head(io, name, size(x))
            return write(io, x isa type ? x : convert(Array, x)) + write(io, Int32(0))
        end
    end
    home = nameof(parentmodule(typeof(x)))
    if x isa Union{AbstractString,Symbol,AbstractChar,Enum} || home == :Dates
        write_texts(io, [string(x)], ())
    elseif x isa Integer
        write_texts(io, [string(x)], (), "integer")
    elseif x isa AbstractArray
        write_list(io, x, size(x), where)
    elseif x isa AbstractSet
        write_list(io, x, length(x), where)
    elseif x isa Union{Tuple,Pair}
        write_list(io, x, length(x), where, "class" => ["tuple"])
    elseif x isa AbstractDict
        write_list(io, values(x), length(x), where, "keys" => collect(keys(x)))
    elseif x isa Union{Function,Type,Module,IO,Task,Ptr,BigFloat,Base.Generator} || !isstructtype(typeof(x))
        error("`", where, "` is a ", x isa Function ? "function" : typeof(x), ", which cannot cross to Python.")
    else
        frame = home == :DataFrames
        fields = frame ? propertynames(x) : fieldnames(typeof(x))
        names = String[string(field) for field in fields]
        items = Any[frame ? getproperty(x, field) : getfield(x, field) for field in fields]
        places = String[string(where, ".", name) for name in names]
        write_list(io, items, length(names), places, "names" => names, "class" => [frame ? "frame" : "struct"])
    end
end

# A method for a type of an absent package must not stop the file. The type that takes its place has no values.
function included(path, replaced = Symbol[])
    absent = split(get(ENV, "TOOLMAKER_JULIA_ABSENT", ""), ", ", keepempty = false)
    try
        Base.include(Main, path)
    catch failure
        while failure isa LoadError
            failure = failure.error
        end
        name = failure isa UndefVarError ? failure.var : :_
        (isempty(absent) || !isuppercase(first(string(name))) || name in replaced) && rethrow()
        type = Core.eval(Module(:Absent), :(abstract type $name{A,B,C} end; $name))
        for package in absent
            Core.eval(Base.require(Main, Symbol(package)), :(const $name = $type; export $name))
        end
        Base.invokelatest(included, path, [replaced; name])
    end
end

function load()
    name = Symbol(NAME)
    cd(ROOT)
    PACKAGE == "" ? included(joinpath(ROOT, FILE)) : Core.eval(Main, :(import $(Symbol(PACKAGE))))
    Base.invokelatest() do
        places = Module[Main]
        for place in places, inner in names(place, all = true, imported = place === Main)
            value = isdefined(place, inner) ? getfield(place, inner) : nothing
            inner == name && value isa Base.Callable && return value
            value isa Module && !(value in (places..., Base, Core, Toolmaker)) && push!(places, value)
        end
        error(FILE, " defines no function `", NAME, "`.")
    end
end

# Python does not tell 1 from 1.0 as a method's types do, nor a matrix from a list of rows, nor text from a symbol.
function other_forms(@nospecialize(x))
    forms = Any[x]
    x isa Union{Int,Array{Int}} && all(n -> abs(n) <= 2^53, x) && push!(forms, float(x))
    x isa Matrix && append!(forms, [[matrix[i, :] for i in axes(matrix, 1)] for matrix in forms])
    x isa String && push!(forms, Symbol(x))
    x isa Dict{String} && push!(forms, Dict(Symbol(key) => value for (key, value) in x))
    forms
end

function called(f, request)
    cd(request.folder)
    args, kwargs = Any[request.args...], request.kwargs
    if !applicable(f, args...)
        for forms in Iterators.take(Iterators.product(map(other_forms, args)...), 4096)
            applicable(f, forms...) && (args = Any[forms...]; break)
        end
    end
    given = Any[args..., kwargs...]
    before = deepcopy(given)
    answer = Any[f(args...; kwargs...)]
    for (now, was) in zip(given, before)
        push!(answer, isequal(now, was) ? nothing : now)
    end
    answer
end

function reply(path, outcome, value)
    io = IOBuffer()
    write(io, Int32(sizeof(outcome)), outcome)
    value isa String ? write_node(io, value, "") : write_list(io, value, length(value), fill("result", length(value)))
    write(path, take!(io))
end

function serve()
    requests, answers = fdio(parse(Int, REQUESTS)), fdio(parse(Int, ANSWERS))
    f = try load() catch failure; failure end
    while !eof(requests)
        path = readline(requests)
        try
            f isa Exception && throw(f)
            request = read_node(IOBuffer(read(path)))
            value = request.action == "call" ? Base.invokelatest(called, f, request) : ""
            Base.invokelatest(reply, path, "value", value)
        catch failure
            reply(path, "error", Base.invokelatest(sprint, showerror, failure))
        end
        flush(stdout)
        Libc.flush_cstdio()
        write(answers, '.')
        flush(answers)
    end
end

end
Toolmaker.serve()
