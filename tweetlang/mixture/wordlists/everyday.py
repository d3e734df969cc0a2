"""The commonest words of informal writing, roughly in order, which formal sources mostly lack.

They are model-written from general knowledge: counted in no corpus, and checked by no speaker.
For Bosnian, Croatian and Serbian they are the words that tell the three apart.
"""

EVERYDAY = {
    ("af", "Latn"): """
        die ek is nie en jy dit het n van my in te wat om so op maar vir nou gaan sal ons met jou dis kan
        was se baie hy as ja moet ook daar hulle net sy nog al dan weet wil hoe lekker julle dankie aan uit
        by nee lyk sê kom weer meer hier dink maak goed vandag mooi dag toe sien kry iets niks wees mense of
        na eers darem mos sommer bietjie rerig regtig môre vanaand hoekom waar wanneer wie hom haar daai
        hierdie altyd nooit almal alles ander voel praat kyk doen hou lief lewe tyd werk huis jaar week
        naweek slaap eet gee laat hoor wag hoop geluk asseblief jammer seker dalk beter groot klein nuwe
        goeie reg klaar gister gesê gedoen gesien gehad word sonder omdat want oor tot saam terug eintlik
        niemand iemand vriend ma pa kind skool liefde aand nag more geniet
    """,
    ("ak", "Latn"): """
        me na no wo a sɛ ne yɛ de mu nso ɛyɛ paa bi so wei aa ara nti papa koraa dɛn deɛ ho kɔ bɛ ɔno yɛn mo
        wɔ nyame ma ba ka hu di nyɛ anaa saa ooo kraa biara bio nka afei seisei ɛnnɛ ɔkyena da nnipa nipa
        obi obiara hwee adeɛ ade asɛm nsɛm sika aduane adwuma fie ɔdɔ dɔ pɛ mepɛ menim nim wonim meyɛ woyɛ
        ɔyɛ ɛnyɛ mekɔ bra hwɛ tie gyae kyerɛ kasa te ase medaase meda mepa kyɛw akwaaba maakye maaha maadwo
        sɛn ɛte adɛn ɛhe hwan aane daabi ampa nokware awurade onyame nyankopɔn nhyira nkwasea kwasea kwasia
        gyimi gyimii aboa abɔ bɔ bɔne ɔbaa barima akwadaa mmaa maame agya nua adamfo wɔn ɔmo omo moa waa wai
        oo dabiaa kakra pii dodo nyinaa nanso ansa firi fa gye nya tumi ntumi pɛɛ wode mede ɔde wose mese
        ɔse yɛbɛ mɛ wobɛ ɔbɛ ɛbɛ ani aniɛ tiri ti ano yam akoma su sere dwene wu ewiase oman ɛna ɛno ɛwɔ ɛhɔ
        ha hɔ nie yi ankasa nkoaa kwa ntɛm dɛ fɛ fɛfɛɛfɛ ya biribi biribiara woara meara wonnim mennim kyɛ
        sen gu si to tɔ yɛɛ ayɛ aba akɔ
    """,
    ("am", "Ethi"): """
        ነው ላይ እና ግን ነገር ምን ሰው ነበር ጋር ወደ ብቻ ሁሉ አንድ ውስጥ ይህ በጣም ደግሞ ጊዜ እኔ ናቸው እንደ አይደለም ዛሬ አሁን እንጂ ኢትዮጵያ ህዝብ
        ሰዎች ማለት ብሎ የለም አለ እንዴት ለምን ነኝ ነህ ነሽ ነች ነን አንተ አንቺ እኛ እናንተ እሱ እሷ እነሱ ያለ ይሄ ይህን ያ እዚህ እዛ ቀን ቤት ሀገር አገር
        መንግስት ሰላም ፍቅር ጥሩ መልካም ብዙ ትልቅ ትንሽ አዲስ ሌላ በኋላ በፊት እስከ ስለ ወይም ወይስ ከሆነ ሆኖ ይሆናል መሆን አለበት አለው ያለው የሚል የሆነ
        ምንም ማን ማንም የት መቼ ስንት እባክህ እሺ አዎ እንኳን እኮ እንዴ ኧረ ለካ ነገ ትናንት ዓመት አመት ስራ ልጅ ልጆች እናት አባት ወንድም ሴት ወንድ
        እግዚአብሔር ፈጣሪ አመሰግናለሁ እናመሰግናለን ደስ ይላል ይመስላል ይችላል አይቻልም አላውቅም አሉ ብለው ብዬ ሲሆን ሲል ነበሩ የኢትዮጵያ በኢትዮጵያ አበባ
        የአማራ ክልል ከተማ ጉዳይ ችግር እውነት ውሸት ሁሉም ሁሌ ገና እንዲህ እንደዚህ በዚህ ለዚህ ምክንያት ስለዚህ ማድረግ የለውም ያለውን ነገሩ አይነት
    """,
    ("az", "Latn"): """
        bir və bu mən ki da də nə çox sən o üçün var ilə amma belə hər heç yox kimi daha olan mənim məni
        mənə sənin səni sənə biz siz ən indi artıq sonra görə necə niyə harada kim elə ancaq hələ bəs axı
        yenə lazım deyil idi olur olar oldu olub olsun edir etmək edirəm istəyirəm bilirəm bilmirəm deyir
        dedi deyə gəl gəlir gedir get bax yaxşı pis gözəl salam sağol təşəkkür xahiş zəhmət olmasa bəli hə
        xeyr gün bugün sabah dünən gecə səhər axşam vaxt il ev iş adam insan uşaq qız oğlan ana ata qardaş
        dost həyat sevgi ürək allah azərbaycan bakı şey özü özüm onun ona onu bunu buna bizim sizin onlar
        hamı bütün başqa yeni böyük az qədər əgər çünki bəlkə həmişə yoxdur varam olacaq eləmək eliyir nəsə
        yəni düz təzə
    """,
    ("be", "Cyrl"): """
        і не у на ў што я з а гэта як да ён па за але ты мы так ўсё усё ад для ці вы яны яна мне мяне калі
        толькі ўжо ужо яшчэ вельмі каб пра то быў было будзе ёсць няма трэба можна сёння заўтра учора зараз
        цяпер тут там дзе хто чаму бо або таксама нават вось ну дзякуй ласка прывітанне добра добры дзень
        год час людзі чалавек жыццё беларусь беларусі мінск мінску мова мове беларускай які якія гэты гэтым
        яго яе іх нас вас цябе табе сябе свой мой наш ведаю хачу магу можа кажа зрабіць рабіць быць пасля
        праз пад без больш шмат нічога нешта заўсёды ніколі потым сваю усе ўсе
    """,
    ("bn", "Latn"): """
        ami na ki ar er e ta to tumi amar tomar kore ei o je ekta kichu keno kemon achi acho ache nai nei
        hobe hoy holo hoye kor koro korte korbo korchi bhalo valo khub onek ekhon aj kal kintu tai jonno
        theke sathe shathe sob shob apni apnar tui tor amake tomake amader ora se oi eta ota kothay kokhon
        ke jani bolo bolte dekho dekhi jabo jai giye ashe mone mon kotha din raat bhai vai bondhu bari basha
        manush bangla dhonnobad bhalobashi ekhono abar aro shudhu jodi tahole naki lagbe lage chai pari
        parbo thik
    """,
    ("bs", "Latn"): """
        šta ko hiljada sedmica hljeb kahva lahko tačno historija uslov takođe uvijek vrijeme lijepo gdje
        ovdje bih vjerovatno niko neko porodica voz bosna sarajevo hercegovina insan selam bajram općina
    """,
    ("ceb", "Latn"): """
        sa na ko ang ka ug nga man og ni si lang mga pa ra ba kay jud gyud dili di wala naa ako ikaw imo
        nako nimo siya niya mo mi ta nato namo sila nila kaayo lagi uy oy unsa ngano asa kinsa kanus pila
        karon ugma ganina gahapon gabii buntag maayong salamat daghang palihug sige mao ana ani kana kini
        diri didto dira pud pod sad nasad napud diay bitaw gani unta daw basin kung para pero unya human
        pirmi gihapon ganahan gusto kabalo kahibalo ambot adto kaon tulog matulog kapoy lami nindot gwapa
        gwapo tawo balay bata uyab gugma adlaw oras tanan usa duha gamay dako akong imong iyang atong among
        ilang nalang nimu naku wa way ingon buhat tan aw murag mura hala ayaw
    """,
    ("cy", "Latn"): """
        yn i y a o ar n r mae yr am wedi ac bod ti fi ni chi dwi dw ei ond heddiw da iawn gyda efo hefo fod
        na ddim dim diolch un at fy dy eich ein eu pawb bawb mynd dod gweld cael gael neud gwneud wneud
        edrych mlaen ymlaen nawr rwan heno fory yfory bore nos dydd wythnos penwythnos blwyddyn eto hefyd
        mor mwy fel os pan pam beth be sut ble lle pwy oes oedd roedd bydd fydd sy sydd yma yna hyn hwn
        hynny hwnna hi fe fo nhw ma mai wrth gan o'r i'r mae'n dwi'n sy'n ti'n gyfer ôl cyn dros heb rhaid
        gallu eisiau isho moyn meddwl gwybod gobeithio gwych hapus newydd bach mawr lot llawer pob lwc
        llongyfarchiadau croeso cymru cymraeg gymraeg nghymru caerdydd ysgol gwaith plant pobl amser noson
        diwrnod gêm rhaglen nesaf nesa cyntaf wir siwr dal jyst ydy ydi yw wyt nes neu rhywun rhywbeth peth
        pethau dweud deud siarad gwrando gwylio clywed dewch cofiwch braf hyfryd ia ie nag byth wastad
        erioed
    """,
    ("dv", "Latn"): """
        mi ves eh ah ge aharen ma kaley thi e ey dho dhoa nu noon nun ekam adhi ehen ehenve dhen hama varah
        vara rangalhu reethi bodu kuda kihineh keehve kobaa koba kon kaaku koacheh mihaaru miadhu maadhama
        iyye mirey dhuvahu meehun meeha meehaa kudhin mamma bappa raajje dhivehi raees sarukaaru male gai ga
        in akee aa eba otee oiy huri ulhey ulhenee vaane vee vey vejje kuran kuraa kurey kohfa koh buni
        bunan kiyaa dhaan annan engey neyngey beynun libey nulibey jehey fenay hithah loabi shukuriyya
        assalaam kamah kameh kan ehcheh vaahaka gothah ekee emme hurihaa evves thoa tha ingey nethey neiy
        maa alhugandu
    """,
    ("et", "Latn"): """
        ja on ei et ma see ka kui aga siis nii mis mul ta oli sa oma kes nagu ikka veel juba kas või mina
        täna nüüd seda me ole olen pole väga kõik midagi mida sest ainult küll ju noh jah hea ära välja üle
        pärast enne ilma koos minu sinu mulle sulle mind sind meil sul tal nad te meie selle sellest siin
        seal kus miks kuidas millal homme eile hommikul õhtul päev öö aasta aega kord jälle alati kunagi
        lihtsalt tegelikult vist äkki päris palju vähe rohkem natuke tahan tahaks tean saab saa sain peab
        pean võib teha tegema minna lähen läheb tuleb tuli näha vaata arvan oleks olla olnud oled keegi
        kõige parem ilus lahe tore halb uus suur väike aitäh tänan palun tere head kool kooli koju kodus töö
        tööl inimesed inimene elu eesti tallinnas asi asju üks kaks mitte enam hästi praegu varsti magama
    """,
    ("eu", "Latn"): """
        eta ez da bat ere gaur baina zer du bai oso dago izan egin ni zu gu hau hori dut dira behar nahi
        bezala gero orain bihar atzo egun on eskerrik asko mila esker zorionak kaixo agur aupa gabon ondo
        ongi ederra polita naiz zara gara dugu duzu dute zen zuen nire zure gure bere beste guztiak guztia
        denak dena beti inoiz berriro oraindik bakarrik hemen han non nola zergatik noiz nor zein ze edo ba
        al ta det dezu degu bi gehiago gutxi pixka ikusi esan joan etorri hasi egiten egingo izango dela
        duen den ari ahal ezin uste badakit dakit daukat nago gaude daude gaurko arratsaldean goizean gauean
        aste urte ordu etxean etxera lagunak jendea euskara euskaraz euskal herria herriko bilbo donostia
        berri berria arte aurrera gora gabe baino batean bada ea benetan
    """,
    ("gl", "Latn"): """
        de que a o e non en un é do da os para unha con por se no na as me xa máis pero como ao moi eu hoxe
        todo ben así si hai isto iso ou lle dos das te nos cando está son ten teño vai vou foi era ser facer
        fai ver ir estou estás estamos están ti el ela nós vós eles meu miña teu túa seu súa noso nosa agora
        aínda tamén sempre nunca despois mañá onte noite día días ano anos vez xente cousa cousas nada algo
        alguén ninguén moito moita moitos moitas pouco mellor peor bo boa bos boas grazas graciñas parabéns
        ola bicos apertas polo pola polos coa co cun cunha nun nunha dun dunha neste nesta deste desta ás
        aos á onde quen porque pois logo sen ata dende desde sobre entre aquí aí alí este esta ese esa outro
        outra mesmo todos todas galiza galicia galego galega lingua concello xunta goberno país traballo
        casa vida tempo semana novo nova quero queres pode podo podes sei sabes creo penso parece dixo di
        dicir falar imos temos teñen tes tiña había haberá sexa fixo fago fan vexo deixa queda gusta che vos
        lles cho mo mais só case xusto mentres nin home muller nenos rapaz carallo vaia veña xogo dous dúas
        primeiro maior xuntos comigo contigo
    """,
    ("ha", "Latn"): """
        da a ya na ba ne ta su mu ka ce allah wannan kuma ga sai ko yi wa ma za shi mai in don to ni ke kai
        ki ku sun an yana akwai amma haka me abin kawai duk wani wata ai dai fa ita nan can cikin kan daga
        zai zata zan zamu muna suna tana kana ina mun kun nake yake suke muke kake take sa mana masa mata
        musu maka miki min mini muku kowa komai babu yanzu yau gobe jiya rana dare lokaci shekara mutane
        mutum yan ɗan dan kasa ƙasa kasar najeriya gwamnati shugaban jihar gida aiki kudi kuɗi magana
        gaskiya wallahi wlh ameen amin sosai sannu nagode godiya lafiya barka yaya yadda saboda idan har
        bayan kafin tare domin wanda wadanda irin abu son so sani san gani zo je tafi ci samu iya bada bamu
        kara ƙara saka taimaka kare jikan rahama alheri albarka zaman ubangiji sarki malam yara uwa baba
        aure kyau dadi daɗi yawa daya ɗaya biyu kamar toh aka ake yayi kayi bai bata basu bana ban shine
        itace kenan wai kuwa tun nasa sauki sauƙi zuwa duniya rayuwa
    """,
    ("hi", "Latn"): """
        hai ki ke ka ko se me to nahi ho aur bhi hi kya ye na main mein hain ne par ek tha kar koi jo wo
        bhai aap tum hum h toh nhi mai bas ab kuch sab mera meri mere tu tera teri tere apne apna apni mujhe
        tujhe aapko aapka hume tumhe tumhara uska uski unko usko isko yeh woh is us pe liye saath sath baad
        pehle abhi aaj kal kabhi phir fir jab tab agar lekin ya kyun kyu kyon kaise kaisa kaha kahan kab
        kaun kitna itna aisa aise jaise bahut bohot bhot thoda jyada zyada sirf accha acha achha sahi bura
        bada badi naya raha rahi rahe rha rhe hu hoon hun thi the hoga hogi hota hoti hote hua hui gaya gayi
        gaye karo karna karte karta karke kiya kare kr diya de do dena le lo liya ja jao jaa jata aa aaya
        aata dekh dekho dekha bol bola bolo sun pata laga lagta mila chahiye sakta sakte chal chalo mat haan
        ji yaar yar arre are dil pyar pyaar zindagi log logo logon baat din raat ghar kaam naam desh saal
        dost maa ladki paisa khana wala wale wali waise matlab sach bilkul shukriya dhanyavad jai bharat
        modi sabko hamare khud kisi yahan wahan tak
    """,
    ("hr", "Latn"): """
        što tko netko nitko tisuća tjedan kruh kava točno povijest uvjet također uvijek vrijeme lijepo gdje
        ovdje vjerojatno obitelj vlak hrvatska zagreb hrvatske tijekom osobno glazba sveučilište nogomet kaj
        jučer opće uopće
    """,
    ("ht", "Latn"): """
        m mwen ou li pa nan yo a se ki la pou w ak an sa nou yon ap gen te fè l tout moun men di konn bay ka
        sou si ke anpil byen wi non kounya kounye jodi demen yè toujou janm ankò deja tou menm konsa poukisa
        paske kisa kijan kote kilè kiyès koman kòman lè avè avèk san pi plis twò trè ti gwo bon bèl move
        bagay anyen kay lavi lanmou renmen vle kapab dwe bezwen ale al vin vini pran mete wè gade tande pale
        manje dòmi rete kite chita mache jwenn konnen panse kwè sonje bliye fini sot pral ta t n y k pap map
        wap lap nap yap gin genyen bondye jezi mèsi mesi bonjou bonswa tanpri cheri zanmi frè sè manman papa
        pitit timoun fanm gason fi nèg mesye medam ayiti ayisyen peyi lekòl travay lajan kòb tèt kè jou tan
        ane swa maten lòt youn de premye vre sak pase ye e o epi oswa depi jan apre anvan pandan jis sèlman
        tèlman ni tet le fe we banm ba poko mw nn
    """,
    ("ig", "Latn"): """
        na m a ka ya gị gi nke ọ bụ ndị ihe onye anyị ha unu dị ga ị ma nwere mana n ebe otu nna nne nwa
        nwanne nwoke nwaanyị nwanyi chukwu chineke biko daalụ dalu ndewo kedu kedụ nnọọ ọma mma ezigbo ukwuu
        ugbu taa echi ụbọchị oge afọ abalị ụtụtụ ụlọ ego ọrụ nri mmiri ndụ obi isi aka anya ọnụ okwu eziokwu
        ala obodo igbo mmadụ ụmụ enyi di nwunye eze gịnị gini maka ahụ niile nile ọzọ ọbụla mgbe etu otú
        ebee olee ee mba adịghị abụghị bụrụ nwee enweghị mere eme mee ime kwuru kwuo sị si bịa gaa aga abịa
        hụrụ hụ mara amaghị chọrọ achọrọ nye nyere rie eri gozie gọzie ekele ike ọnwụ ụwa udo ịhụnanya
        ekwensu nzuzu ara egwu ụtọ sọ kwa kwanu nụ ooo odogwu ewu onwe kpọrọ aha ana na-eme ga-adị ibu ina
        iga oga okwa ọkwa diri dịrị
    """,
    ("jv", "Latn"): """
        aku ora sing iki wis yo kowe ning ra karo iso opo ae wae kok lagi ki kuwi iku ono ana gak wes durung
        urung arep meh mung tok lan neng nang ing seko teko dadi nek yen tapi rak to ta lho tho je sih piye
        kepiye ngopo nyapo sopo endi ngendi kapan piro ngono ngene kene kono saiki mengko engko sesuk wingi
        mau bengi isuk esuk awan dino wong bocah cah konco bojo mas mbak dek pak ibu omah ati duit mangan
        turu dolan mulih muleh lungo tuku golek nggolek ndelok delok ngerti reti weruh ngomong takon nggawe
        gawe melu njaluk pengen seneng tresno kangen lali eling kudu oleh entuk duwe nduwe isih ijek jek
        akeh sithik kabeh dewe dhewe tenan banget apik elek penak enak kesel luwe ngelih matur nuwun suwun
        nggih inggih mboten kulo sampun monggo sugeng sampeyan awakmu koe kon ojo ayo rek mbok malah ancen
        pancen jare jarene koyo mergo ben sek sik bar terus maneh neh podo
    """,
    ("kk", "Cyrl"): """
        мен бір бұл да де және деп не үшін бар жоқ сен ол біз сіз ғой ма ме ба бе па қой осы сол бәрі көп
        өте тек енді қазір бүгін ертең кеше күн жыл уақыт адам адамдар бала қыз жігіт ана әке дос өмір
        махаббат жүрек үй жұмыс қазақ қазақстан алматы астана ел тіл менің сенің оның біздің маған саған
        оған мені сені оны өз өзі керек емес еді екен болды болады болса болып болсын деген дейді келді
        келеді жатыр жүр білмеймін білемін жақсы жаман керемет әдемі жаңа үлкен рахмет сәлем қалай қайда
        қашан кім неге қандай бірақ әлі тағы ғана сияқты туралы кейін дейін әр ешқашан алла құтты қайырлы иә
        жарайды
    """,
    ("ku", "Arab"): """
        و لە بە بۆ کە ئەو ئەم من تۆ زۆر هەر لەگەڵ یان بەڵام نییە نیە هەیە بوو دەبێت دەکات دەکەم بکە بکات کرد
        کردووە چی چۆن بۆچی کێ کەی کوێ ئێستا ئەمڕۆ سبەی دوێنێ شەو ڕۆژ رۆژ ساڵ کات کاتێک هەموو هیچ شت شتێک کەس
        کەسێک یەک دوو خۆم خۆت خۆی ئێمە ئێوە ئەوان ئەوە ئەمە ئەوەی وەک تا دوای پێش سەر لەسەر ناو بێ تەنها تر
        دیکە باش باشە جوان خۆش خۆشە گەورە نوێ سڵاو سوپاس بەڵێ نا نەخێر تکایە گیان خوا خودا خوای دڵ ژیان
        خۆشەویستی دایک باوک برا هاوڕێ منداڵ خەڵک خەڵکی مرۆڤ کورد کوردی کوردستان هەرێم هەرێمی هەولێر سلێمانی
        عێراق حکومەت حکومەتی سەرۆکی پێشمەرگە وڵات شار شاری ماڵ کار ئەگەر چونکە دەڵێت دەزانم نازانم دەوێت
        ئەبێ بێت بن نەبێت دەکرێت لێ پێ وا ئاوا هەمیشە جار بەیانی پیرۆز لەو لەم بەو بەم
    """,
    ("ku", "Latn"): """
        û ez tu ji bi li di de ku min te ne ye e jî ev ew em hûn me we wan wî wê xwe re bo çi na erê baş pir
        gelek spas silav roj şev îro sibe niha dîsa her hemû tişt tiştek kes yek du heye tune nîne bû bûye
        dibe bibe dike dikim bike kir dibêje got dizanim nizanim dixwazim hez were hat çû ser ber nav gel lê
        an eger ger çima çawa kî kengî kurd kurdî kurdistan ziman zimanê welat jiyan dil evîn heval dayik
        bav bira xwedê azadî bijî xweş pîroz be ya yê yên vê vî wek hê hîn tenê qet mirov zarok mal sal dem
    """,
    ("mn", "Cyrl"): """
        нь юм байна би л ч энэ гэж юу шүү дээ байгаа бол чи байх нэг их уу үү даа хүн тэр гээд байсан бай
        гэсэн одоо сайхан сайн за вэ бэ байдаг биш дээр гэдэг шиг минь чинь миний чиний манай бид та надад
        чамд намайг өнөөдөр маргааш өчигдөр өдөр шөнө өглөө орой жил цаг хүмүүс хүүхэд ээж аав найз хайр
        амьдрал ажил гэр мөнгө монгол монголын улс яаж яагаад хэн хаана хэзээ ямар ийм тийм үгүй байхгүй
        хэрэгтэй болно болсон болж байлаа бна бн бгаа хийх явах ирлээ мэдэхгүй баярлалаа гоё муу том шинэ
        олон бүх бас дахиад харин гэхдээ тэгээд тэгвэл дараа өмнө хамт тухай ер нээрээ арай маш ёстой мөн
    """,
    ("mr", "Deva"): """
        आहे आणि नाही मी हे तर का या काय पण ते तू आहेत व ला ची चा चे हा ही एक आज आता खूप मला तुला आपण आम्ही
        तुम्ही त्या तो ती होते होता होती असे असं कसे कसं कुठे कधी कोण किती म्हणून म्हणजे फक्त सर्व सगळे काही
        नको हवे पाहिजे माझा माझी माझे माझ्या तुझा तुझी तुझ्या आपल्या आपला आमच्या तुमच्या त्यांना त्यांच्या
        त्याला त्याच्या मध्ये साठी वर नंतर आधी पुन्हा अजून नेहमी उद्या काल दिवस रात्री सकाळ वेळ वर्ष लोक
        माणूस मित्र आई बाबा प्रेम मन आयुष्य घर काम पाऊस मराठी महाराष्ट्र मुंबई पुणे सरकार शुभेच्छा हार्दिक
        धन्यवाद नमस्कार शुभ छान मस्त चांगले बरोबर खरं करा करू करत करून करणार केले केली केला झाले झाला झाली
        आले आला आली गेले असेल असतो असते असतात नसते आहेस आहोत वाटते येत जात होत होणार द्या घ्या ना रे हो
        नाहीत इथे तिथे जर जे च्या ने यांनी यांच्या यांचे
    """,
    ("ne", "Deva"): """
        छ र पनि हो त यो को म मा नै के भने छन् छैन थियो भयो भन्ने गर्ने गर्न एक अब आज मेरो तिमी लाई ले का की
        तर कि न नि है होला हुन्छ हुने भएको गरेको गरे गर्दै भन्दा भनेर लागि सबै धेरै केही कुनै किन कसरी कस्तो
        कहाँ कहिले कति त्यो यस्तो त्यस्तो यहाँ अहिले भोलि हिजो दिन राति बिहान वर्ष बेला मलाई तिम्रो तिमीलाई
        हामी हाम्रो तपाईं तपाई हजुर उनी उसको आफ्नो आफू मान्छे साथी आमा बुबा माया मन जिन्दगी घर काम कुरा देश
        नेपाल नेपाली नेपालको नेपालमा काठमाडौं सरकार नेता राम्रो नराम्रो ठूलो नयाँ धन्यवाद नमस्ते शुभकामना
        होइन हैन रहेछ रैछ छु छौ छौं थिए हुन् हुन हुँदा हुँदैन पर्छ पर्ने लाग्छ लाग्यो गर्छ गर्नु गरेर गर्यो
        आयो गयो भए भो भन्छ थाहा जस्तो मात्र मात्रै अनि अझै फेरि सँग संग बाट सम्म पछि अघि एउटा दुई चाहिँ रे
        नगर्ने यार बढी आउने जाने
    """,
    ("om", "Latn"): """
        fi kan akka hin kana kun irratti keessatti waan nama ta'e dha jira miti ani ati inni isheen nuti
        isin isaan nu na si isa koo kee keenya keessan isaa isaanii garuu malee yoo yeroo amma har'a bor
        kaleessa guyyaa waggaa hunda hundaa tokko lama baay'ee baayyee guddaa gaarii maal maaliif eenyu
        eessa akkam yoom eeyyee lakki galatoomi galatoomaa nagaa nagaan waaqa waaqayyo rabbi rabbiin oromoo
        oromiyaa ummata uummata biyya biyyaa saba mootummaa qabsoo bilisummaa namoota namni ijoollee haadha
        abbaa obboleessa jaalala mana hojii dhugaa soba lafa afaan irraa irra keessa waliin wajjin gara
        booda dura qofa illee immoo ammoo moo ykn sana san kanaaf jedhe jedhu jechuun jedhee jiru jirra
        jirta qaba qabu qabna ta'u ta'uu ta'a ture dhufe deemi godhe gochuu beeku beeka danda'a barbaada haa
        itti ofii wal waa'ee bara harka karaa jennee nuuf siif naaf
    """,
    ("pa", "Latn"): """
        aa di da de nu te ne ni nahi ki hai main tu vi ch vich ta tan hi ik oh eh mera meri mere tera teri
        tere tusi tuhanu tuhada assi asi sanu sada sadi sade mainu menu tainu tenu ohnu ohna naal nal layi
        ton to hun ajj kal kade fer jado jadon je par kyu kive kiven kidda kiddan kithe kado kaun kinna
        bahut bohat bada vadia wadia changa sohna sohni sohniye si san han haan hunda hundi hunde hoya hoyi
        hona gaya gya gayi reha rehi rahe karda kardi karde karke kita kitta karna karo lagda lagdi janda
        jandi aunda dekh vekh dass das gal gall gallan pata chal rabb rab waheguru ji sat sri akal veer
        veere paaji bai yaar yaaran jatt jatti munda munde kudi kudiyan dil pyar jaan sajjna lok loki ghar
        kamm din raat punjab punjabi sab sare kuch kujh koi hor apne wala wale wargi nai oye
    """,
    ("pcm", "Latn"): """
        dey na no i you go for e the to wey dem me una don be am we this make say and my abeg sey dis dat
        wetin o oo de so all one if like but your get fit sabi come see know want wan do talk give carry
        take tell person people pikin oga wahala sha sef self abi shey ehn nawa wa chop comot waka im him em
        naija money god never still just even well how far why who where when now today tomorrow time thing
        tin mata matter belle body eye mouth head house work bros guy babe omo mumu ode werey yeye sapa gist
        ginger japa small plenty fine sweet better beta tire vex craze kuku sotey sotay because nor neva wen
        den dia deh weh oya biko jare joor walahi chai haba ni wit con kon tok pipo di
    """,
    ("ps", "Arab"): """
        د په او چې ته له دا هم نه ده دی یې کې کړي سره به دې یو زه ما هغه څه خو لپاره باندې شي وي دي و وو شو
        شوي شوې شوی کوي کړ کړه کړې کړئ کول کوم لري نشته شته ټول ټولو ډېر ډیر ډېره هر هیڅ بل نور یوه دوه زما
        ستا زموږ ستاسو موږ مونږ تاسو دوی خپل خپله خپلو دغه داسې څنګه ولې چا څوک چېرته کله که یا بیا اوس نن
        سبا پرون ورځ شپه کال وخت وروسته مخکې پر تر څخه کښې پورې یوازې ښه ښکلی لوی نوی مننه سلام هو الله خدای
        زړه مینه ژوند کور کار خلک خلکو مور پلار ورور ملګري افغانستان افغان کابل پښتو پښتون پښتانه هېواد
        هیواد حکومت ولسمشر طالبانو ولایت سوله جګړه وايي وویل غواړم غواړي کېږي کیږي راځي ځي باید کړو یم یاست
        مې مو ورته راته خبره خبرې
    """,
    ("rw", "Latn"): """
        mu ni na ku ko ngo no ariko kandi uyu iyi ibi uko aho ubu cyane neza muri kuri nta si ari iyo niba
        ese se rero gusa nka ya wa za cya by rwa ba ka nk y w n njye wowe we twe mwe bo nawe nanjye yanjye
        wanjye yawe wawe yacu wacu bacu umuntu abantu umwana abana umugore umugabo umukobwa inshuti imana
        yesu urukundo ubuzima umutima amahoro igihugu rwanda abanyarwanda kigali perezida leta umunsi munsi
        igihe umwaka ejo none ijoro mwaramutse muraho amakuru murakoze urakoze yego oya byiza mwiza nziza
        byose bose yose benshi byinshi ikintu ibintu iki kuki nde gute ryari hehe kuko kugira kuba gukora
        kubona kuvuga kumenya gukunda ndi uri turi bari hari nari yari afite mfite ufite ndashaka ndagukunda
        sinzi nzi ndabona avuga ati bwo nabo ubwo ibyo icyo uwo abo aba buri undi indi mbere nyuma hano
        hamwe kabisa pe koko rwose nyine wenda akazi amafaranga urugo umugisha
    """,
    ("sd", "Arab"): """
        ۾ جي ۽ جو آهي ته کي تي به هن سان نه ان مان لاءِ جا آهن اهو اها هي هڪ ڪري ٿو ٿي ٿا ڪيو ڪئي ويو وئي هو
        هئي هئا پر يا جيڪو جيڪي جنهن جڏهن تڏهن ڇا ڇو ڪير ڪيئن ڪٿي ڪڏهن مون آئون تون توهان اوهان اسان منهنجي
        منهنجو تنهنجي تنهنجو پنهنجي پنهنجو انهن سڀ سڀني ڪجهه ڪو ڪا ڪنهن ٻيو ٻي ٻه تمام گهڻو وڏو سٺو سٺي نئون
        هاڻي اڄ سڀاڻي ڪالهه ڏينهن رات سال وقت کان پوءِ اڳ وٽ ڏانهن تائين وري اڃا رڳو صرف ناهي آهيان آهيو
        آهيون هوندو ٿيو ٿيندو ٿئي ڪرڻ ڪندو ڪن ڪيون ڏنو ڏيڻ چيو رهيو رهي رهيا سگهي گهرجي اچي وڃي پيو پئي سنڌ
        سنڌي ڪراچي حيدرآباد پاڪستان حڪومت ماڻهو ماڻهن ٻار ماءُ ڀاءُ دوست سائين دل پيار محبت زندگي گهر ڪم
        ڳالهه مهرباني الله ها ڀلي خبر
    """,
    ("si", "Latn"): """
        mama mata mage oya oyata oyage api apita ape eka ekak ekata eke me meka ara na ne naha nae ow da nam
        neda ane machan machn ban bn ado mokada mokakda kohomada koheda kawda ai aei dan ada heta iye hari
        godak tikak hoda hondai lassanai thamai thama tama wage nisa ekka gana kiyala kiyanna kiyanne
        karanna karanne karala kala yanna enna balanna ganna denna thiyenawa thiyenne tiyenawa innawa inne
        wenawa wenne una puluwan ba baha one ona epa danne dannawa hithenawa sthuthi suba ayubowan lanka
        lankawe gedara wada minissu kella kolla amma aiya malli nangi uba umba un eya ehema mehema ithin
        witharai hamoma
    """,
    ("so", "Latn"): """
        iyo oo ka ku ah u in waa ay la uu ayaa ma aan soo si ee waxaa wax aad waxaan baa ha leh mid ugu kale
        sida laga loo lagu aniga adiga isaga iyada annaga idinka iyaga maxaa maxay sidee xagee goorma yaa
        haa maya mahadsanid fadlan nabad wanaagsan fiican badan yar weyn cusub dhan kasta hadda maanta berri
        shalay habeen maalin sanad waqti dad dadka qof nin naag gabar wiil hooyo aabo walaal saaxiib ilaahay
        allah alle aamiin jacayl nolol guri shaqo lacag dal dalka soomaaliya soomaali soomaaliyeed muqdisho
        dowladda madaxweynaha magaalada laakiin haddii hadii markii marka kadib hor ama sababtoo yahay tahay
        yihiin ahay jira jiro jirta noqon doonaa rabaa sheegay yiri waxba waan wuu way waad runtii halkan
        sidaas
    """,
    ("sq", "Latn"): """
        të e në i me një që për nuk është dhe do më se po ka si nga unë ti ai ajo ne ju ata jam je jemi janë
        kam ke kemi kanë ishte ky kjo këtë shumë mirë por edhe vetëm tani sot nesër dje ditë natë kur ku pse
        çfarë kush sa jo a o ta ma na u së im ime tënd jote gjithë gjitha asgjë diçka gjë kurrë gjithmonë
        prapë akoma këtu atje pa mbi deri pas para duhet mund dua di bëj bën bërë thotë thënë shkoj vjen
        faleminderit përshëndetje urime mirëmëngjes zemër dashuri jeta jetën njerëz njeri shqipëri shqiptar
        kosovë tiranë shtëpi punë kohë vit bukur madhe keq ashtu kështu apo ose nëse sepse mos mua ty osht
        asht
    """,
    ("sr", "Latn"): """
        šta ko gde ovde uvek vreme lepo dete deca devojka čovek ceo svet pre posle dve mesto mesec verovatno
        razumem videti uopšte tačno takođe hleb kafa nedelja juče srbija beograd srbije bre hteo lep
    """,
    ("su", "Latn"): """
        teh mah nu ka di teu aya abdi urang sareng jeung ku atuh geus tos euy weh we wae oge ge ieu eta naon
        kumaha saha iraha mana naha kunaon sabaraha maneh anjeun aing sia kuring manehna ayeuna engke isukan
        enjing kamari tadi peuting wengi poe dinten keur nuju rek bade arek hayang hoyong bisa tiasa kudu
        kedah ulah tong moal can acan henteu enya muhun sanes lain pisan teuing deui hungkul sadayana kabeh
        loba seueur saeutik alus sae geulis kasep hade bageur hatur nuhun punten mangga wilujeng sampurasun
        damang dahar tuang sare ulin balik uih indit angkat nyaho terang ningali ngomong boga gaduh meuli
        imah bumi jalma budak barudak babaturan akang kang teteh neng bapa indung hate duit gawe da sok pan
        kan nya yeuh tah siga jiga asa meni mun lamun upami tapi ti dina kana jadi mereun heula dieu ditu
        kitu kieu hayu
    """,
    ("sw", "Latn"): """
        na ya wa kwa ni za la katika kama tu hii sana cha mimi wewe yeye sisi nyinyi wao lakini au sio si
        hapa huyu hiyo hizi huu hilo yake yangu yako yetu wangu wako wake wetu kuwa kuna hakuna nini nani
        wapi lini vipi gani mbona kwani je ndio ndiyo hapana asante karibu pole habari mambo poa sawa
        tafadhali leo kesho jana sasa bado tena kila siku usiku asubuhi mwaka wakati muda mtu watu mtoto
        watoto mama baba kaka dada rafiki mwanamke mungu maisha mapenzi moyo kazi pesa nyumbani nchi
        tanzania kenya serikali rais kitu vitu jambo kweli vizuri nzuri mzuri kubwa moja mbili wote yote
        zaidi kabisa pia hata ili baada kabla bila kutoka hadi mpaka kwenye ndani juu kwamba hivyo hivi basi
        ila yani yaani kufanya kupata kuona kwenda kusema nataka najua sijui unajua ana nina una ina iko
        yuko alikuwa amesema anasema naomba nimekuwa inabidi lazima acha huduma
    """,
    ("ta", "Latn"): """
        da la ah na naan nee enna oru illa ille dhan than thaan tha ku nu um romba nalla iruku irukku
        irukken iruka enaku enakku unaku unakku en un avan ava avanga neenga namma nanga idhu ithu adhu athu
        indha intha andha antha ipo ippo apo eppo epdi eppadi yen yaaru enga inga anga seri sari aama venum
        vendam theriyum theriyala mudiyala pannu panna panni panra pannunga sollu sollunga solla paaru
        paathu vaa po poda poi vandhu vanthu machi machan anna thala padam semma konjam ellam ellarum kooda
        mattum aana apram innum innaiku naalaiku nandri vanakkam pola mathiri
    """,
    ("te", "Latn"): """
        ra ga lo ki ani nenu nuvvu na naa nee ee aa oka emi em enti ela enduku ekkada eppudu evaru ledu kadu
        kaadu undi undhi unnaru unnav unna avunu sare chala chaala baga bagundi manchi inka kuda kooda kani
        kaani ante aithe ayithe ippudu ivala repu ninna roju naku naaku neeku meeku meeru manam mana maa
        vadu vaadu vallu adi idi adhi idhi ala ila akkada ikkada anna garu andi bro mama babu cinema chesi
        chey cheyyi chesthe chestha chesadu cheppu cheppandi chudu chusa chusi telusu teliyadu kavali ravali
        vachindi vastundi ayindi ayyindi antha anni andariki emo le kada kadha tho kosam nunchi malli mari
        ayya entha konchem pedda telugu
    """,
    ("ti", "Ethi"): """
        ኣብ እዩ ናይ ምስ ካብ ናብ እዚ እቲ ግን ከም ድማ ኣሎ እዮም እያ ኢዩ ኣነ ንስኻ ንስኺ ንሕና ንሱ ንሳ ንሶም ሰብ ህዝቢ ሓደ ኩሉ ጥራይ እንታይ ስለምንታይ
        ከመይ መን ኣበይ መዓስ ሕጂ ሎሚ ጽባሕ ፅባሕ ትማሊ መዓልቲ ግዜ ዓመት ነገር ብዙሕ ብጣዕሚ ጽቡቕ ፅቡቕ ሕማቕ ዓቢ ሓድሽ ካልእ ኣይኮነን የለን ዘሎ ዘለዎ
        ዘለዉ ነይሩ ኔሩ ኮይኑ ይኸውን ክኸውን ዝኾነ እንተ ወይ ስለ ድሕሪ ቅድሚ ክሳብ ብዛዕባ ምእንቲ እውን ውን ከኣ ኸኣ ዶ እወ ኣይፋልን የቐንየለይ የቐንየልና
        ሰላም ፍቕሪ ሓቂ ሓሶት ኣምላኽ ፈጣሪ እግዚኣብሄር ሃገር ዓዲ ኤርትራ ትግራይ ኢትዮጵያ መንግስቲ ሰራዊት ኲናት ደቂ ወዲ ጓል ሓወይ ሓፍተይ ኣደ ኣቦ ገዛ ስራሕ
        ልቢ ህይወት ማለት ኢሉ ኢልካ ዝብል ይብል ኢኻ ኢና እየ ኣለኹ ኣለና ኣለዎ የብሉን ነዚ ነቲ በዚ እዛ እዞም እቶም ኣብዚ ከምዚ ከምኡ ናትና ኩሎም ኩልና ዓወት
        ሓቢርና ይኹን ክንደይ ዘይብሉ
    """,
    ("ur", "Latn"): """
        hai ki ke ka ko se to nahi ho aur bhi k ha hy hain mein main me ye na kya kia hi ne ap aap tha kar
        koi jo wo or b tou nai nahin ni sy ny ky hn hum tum ab kuch sab bht bohat bohot bhai yar allah
        pakistan mera meri mere mujhe mjhe apna apni apne apko tu un is us pe par liye lye sath baad pehle
        abhi aj kal kabhi phir jab agar lekin magar kyun q kaise kese kesy kahan kab kon kitna itna aisa
        aesa wese zyada sirf acha achi theek thek sahi raha rahi rahe rhy hun hoon thi thay hoga hota hoti
        hua gaya gai karo karna karte kr krna krty diya dia de do le lia ja dekh dekho kaha pata lagta
        chahiye sakta mat han jee g dil pyar mohabbat ishq zindagi log logon baat bat din raat ghar kaam
        mulk qoum awam khan sahab janab dua ameen inshallah mashallah shukriya khuda khush waqt bilkul
        matlab wala walay wali hamare khud kisi tak sb agr phr wajah shayad zaroor
    """,
    ("uz", "Latn"): """
        va bu bir men sen ham uchun bilan deb emas yo'q bor edi kerak nima juda endi lekin u biz siz ular
        meni menga mening sizga uni shu o'sha hamma har hech ko'p yaxshi yomon katta yangi rahmat salom
        assalomu alaykum ha iltimos bugun ertaga kecha hozir kun yil vaqt odam odamlar bola qiz ona ota
        do'st hayot sevgi uy ish o'zbekiston toshkent qanday qachon qayerda kim nega bo'ladi bo'ldi bo'lsa
        bo'lsin qilib qilish qiladi dedi keldi bilmayman ekan faqat yana hali keyin agar chunki ammo o'zi
        narsa
    """,
    ("xh", "Latn"): """
        ukuba na ke le lo nje kodwa ngoku mna wena yena thina nina bona ewe hayi enkosi molo molweni unjani
        ndiyaphila uxolo nceda kakhulu kakuhle ntoni yintoni kutheni njani phi nini ngubani namhlanje ngomso
        izolo ebusuku kusasa ixesha umntu abantu umntwana abantwana umama utata bhuti sisi mhlobo chomi
        uthixo nkosi uthando ubomi imali umsebenzi ekhaya into izinto yonke bonke wonke apha apho xa ngoba
        kuba okanye futhi kwaye qha nam nawe naye wam yam wakho yakho wethu andazi ndiyazi ndifuna andifuni
        ndiyakuthanda ndicinga ndiza uthi ndithi akukho kukhona ikhona ayikho yiza hamba jonga mamela kaloku
        nyani inene tu yhu yho torho mos kanti noba emva phambi kunye eli esi ezi aba loo
    """,
    ("yo", "Latn"): """
        ni ti o mo a ko si ẹ ó ní tí kò sí fún mi rẹ wa wọn yìí náà àti pé ṣe ń máa ma lọ wá bá kí ló jẹ́
        àwọn èmi ìwọ àwa ẹ̀yin òun yín kan gbogbo nǹkan ohun ẹni ènìyàn èèyàn ọmọ bàbá ìyá ọkọ ìyàwó ọ̀rẹ́
        ọlọ́run olúwa ọba orí ayé ilé owó iṣẹ́ ọ̀rọ̀ ọjọ́ ọdún òní lónìí ọ̀la àná àárọ̀ alẹ́ ìgbà báyìí
        bẹ́ẹ̀ bẹ́ẹ̀ni rárá jọ̀wọ́ jọ̀ọ́ ṣé kílódé kíni báwo níbo ta ṣùgbọ́n tàbí nítorí bí láti nínú lórí
        pẹ̀lú gan púpọ̀ dáadáa dára rere ire àmín àṣẹ kú ẹkú káàárọ̀ ṣeun oṣé adúpẹ́ ọpẹ́ fẹ́ mọ̀ rí gbọ́ sọ
        wí jẹ mu gbé fi dé wà lè tún yóò á kì í ìfẹ́ ọkàn inú ojú ẹnu ọwọ́ ara ilẹ̀ ìlú yorùbá èdè òwe
        nàìjíríà àlàáfíà ayọ̀ ikú wèrè olóríburúkú ẹ̀ oo jàre ńlá méjì tó kó ká nígbà ibi padà
    """,
    ("zu", "Latn"): """
        ukuthi nje ke uma kodwa la le lo mina wena yena thina nina bona yebo cha ngiyabonga siyabonga
        sawubona sanibonani unjani ngiyaphila ngicela uxolo kakhulu kahle yini ini kungani kanjani kuphi
        nini ubani namhlanje kusasa izolo manje ebusuku ekuseni isikhathi usuku umuntu abantu ingane
        izingane umama ubaba bhuti sisi mfowethu mngani umfazi indoda unkulunkulu nkosi uthando impilo imali
        umsebenzi ekhaya into izinto yonke bonke wonke konke lapha lapho ngoba noma futhi kuphela nami nawe
        naye wami yami wakho yakho wethu angazi ngiyazi ngifuna angifuni ngiyakuthanda ngicabanga uthi
        ngithi bathi akukho kukhona khona ayikho woza hamba bheka lalela phela vele ngempela impela hhayi
        haibo eish yazi kanti ngabe mara emva kanye lokhu leyo lesi laba kanje njalo
    """,
}
